// Names the cause of what went wrong in a YAML file, where a parser only names the symptom.
import type { YAMLException } from 'js-yaml';
import { nameOf, type Span, type Tree, yamlLibrary } from './tree';

export interface YamlFault {
  code: string;
  summary: string;
  help?: string;
  span: Span;
  severity?: 'warning';
}

/** How many characters around a parser's error are searched for its cause. */
const NEAR = 500;
const ODD_SPACE = '[\u00a0\u2000-\u200b\u202f\u3000\ufeff]';
const ODD_SPACE_FAULT = {
  summary: 'This line has a no-break or invisible space, which YAML takes for a letter',
  help: 'Type it again as an ordinary space. They come from web pages, chats and word processors.',
};
const CURLY_FAULT = { summary: 'Curly quotes are not quotes to YAML', help: `Use straight ones: " or '.` };
const TEMPLATE_FAULT = { summary: 'A value that starts with "{{" is a map to YAML', help: 'Put it in quotes.' };

/** Each pattern's first group is what to underline. Those marked `anywhere` break parsing far from where they stand. */
const CAUSES: { pattern: RegExp; anywhere?: true; summary: string; help: string }[] = [
  { pattern: /^(```.*)/dm, anywhere: true, summary: 'This is a Markdown code fence', help: 'Remove it, and its twin.' },
  { pattern: /^(<{7} .*)/dm, anywhere: true, summary: 'This is a merge conflict', help: 'Resolve it.' },
  {
    pattern: /^( *\t)\s*[^\s#]/dm,
    summary: 'This line is indented with a tab',
    help: 'YAML indents with spaces only.',
  },
  { pattern: new RegExp(`^[^#"'\\n]*?(${ODD_SPACE})`, 'dm'), ...ODD_SPACE_FAULT },
  { pattern: /[:\-[,] *([“‘„])/dm, ...CURLY_FAULT },
  { pattern: /[:\-[,] +(@[^\s,\]}]*)/dm, summary: 'A value cannot start with "@"', help: 'Put it in quotes.' },
  { pattern: /[:-] +(\{\{)/dm, ...TEMPLATE_FAULT },
  {
    pattern: /[[{][^"'\n]*?(\$\{[^}\n]*\}?)/dm,
    summary: 'Inside [ ] and { }, a variable needs quotes',
    help: 'Write it as "${NAME}".',
  },
  {
    pattern: /[[{,] *([\w.-]+\[[^\]\n]*\][\w.-]*)/dm,
    summary: 'Inside [ ] and { }, a path with brackets needs quotes',
    help: `Put all of it in single quotes, as in 'payload.labels[0].name'.`,
  },
];

export function syntaxFault(text: string, { mark, reason }: YAMLException): YamlFault {
  const at = Math.min(mark?.position ?? 0, text.trimEnd().length);
  const lineStart = (offset: number): number => (offset <= 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1);
  // A parser often notices on the line after the mistake.
  const from = Math.max(lineStart(lineStart(at) - 1), at - NEAR);
  const near = text.slice(from, Math.min(`${text}\n`.indexOf('\n', at), at + NEAR));
  for (const { pattern, anywhere, summary, help } of CAUSES) {
    const [start, end] = pattern.exec(anywhere ? text : near)?.indices?.[1] ?? [];
    const shift = anywhere ? 0 : from;
    if (start !== undefined && end !== undefined) {
      return { code: 'yaml-syntax', summary, help, span: [start + shift, end + shift] };
    }
  }
  const depth = /maxDepth \((\d+)/.exec(reason)?.[1];
  if (depth)
    return { code: 'too-large', summary: `This is nested deeper than the limit of ${depth}`, span: [at, at + 1] };
  // What follows the reason's first words may be a value that was meant as a secret.
  const plain = reason.replace(/^(unidentified alias|unknown tag|undeclared tag handle|tag [^:]*(?=:)).*/s, '$1');
  return { code: 'yaml-syntax', summary: `Not valid YAML: ${plain}`, help: syntaxHelp(plain), span: [at, at + 1] };
}

function syntaxHelp(reason: string): string | undefined {
  if (/alias|tag/.test(reason)) return 'Put a value that starts with "*" or "!" in quotes.';
  if (/indentation|mapping|end of the stream or/.test(reason)) {
    return 'Check the indentation here and above, and put a value that holds ": " in quotes.';
  }
  if (/escape/.test(reason)) return 'Use single quotes around text with backslashes.';
  return /quoted|flow/.test(reason) ? 'Check that each quote and bracket before this is closed.' : undefined;
}

export function duplicateKeys(tree: Tree): YamlFault[] {
  const { isScalar, visit } = yamlLibrary();
  const faults: YamlFault[] = [];
  for (const document of tree.documents) {
    visit(document, {
      Map(_role, { items }) {
        const seen = new Set<string>();
        for (const { key } of items) {
          if (!isScalar(key) || !key.range) continue;
          const name = nameOf(key);
          const help = 'Merge the two, or start a new list entry with "- ".';
          const span: Span = [key.range[0], key.range[1]];
          if (seen.has(name)) faults.push({ code: 'duplicate-key', summary: `"${name}" is given twice`, help, span });
          seen.add(name);
        }
      },
    });
  }
  return faults;
}

const SUSPECT = new RegExp(`${ODD_SPACE}|[“‘„]|[:,[-] *\\{\\{|^\`\`\``, 'm');
const IN_CURLY_QUOTES = /^[“‘„](?:[^“”‘’]*|.*[“”‘’])$/s;
const STRAY_SPACE = new RegExp(`^${ODD_SPACE}|${ODD_SPACE}(?:$|#)|^[\\w.-]*[:-]${ODD_SPACE}`);

/** Whether the text has anything that `misreadings` looks for. Most files have not, and need no syntax tree. */
export function mayBeMisread(text: string): boolean {
  return SUSPECT.test(text);
}

/** Places that are valid YAML, but surely do not mean what YAML makes of them. */
export function misreadings(tree: Tree): YamlFault[] {
  const { isMap, visit } = yamlLibrary();
  const faults: YamlFault[] = [];
  tree.scalars(({ type, source = '' }, span, key) => {
    if (type?.startsWith('BLOCK') || key === 'description' || key === 'launch_prompt') return;
    const isPlain = type === 'PLAIN';
    if (isPlain && STRAY_SPACE.test(source)) faults.push({ code: 'odd-space', ...ODD_SPACE_FAULT, span });
    else if (isPlain && IN_CURLY_QUOTES.test(source)) faults.push({ code: 'curly-quotes', ...CURLY_FAULT, span });
    else if (new RegExp(ODD_SPACE).test(tree.text.slice(...span))) {
      const help =
        'It equals no ordinary space. If you mean it, write it as an escape in double quotes, such as \\u00a0.';
      faults.push({
        code: 'odd-space',
        severity: 'warning',
        summary: 'This holds a no-break or invisible space',
        help,
        span,
      });
    }
  });
  for (const document of tree.documents) {
    visit(document, {
      Map(_role, { items, range }) {
        if (!range || !isMap(items[0]?.key)) return;
        faults.push({ code: 'unquoted-template', ...TEMPLATE_FAULT, span: [range[0], range[1]] });
      },
    });
  }
  return faults;
}
