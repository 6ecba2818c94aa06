// The command reference, from what the built CLI says of itself.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { root } from './schemas.mjs';

const code = (text) => `\`${text}\``;
const prose = (text) =>
  text
    .replace(/"((?:orgloop |plan )[^"]+)"|(?<![\w"])--[a-z-]+/g, (all, inner) => code(inner ?? all))
    .replace(/<(?![^`]*`)/g, '&lt;');
const sentence = (text) => `${prose(text).replace(/\.$/, '')}.`;
const shown = (items) => Object.values(items).filter(({ hidden }) => !hidden);
const table = (head, rows) =>
  rows.length > 0 &&
  [head, head.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');

export function commandsPage() {
  const commands = JSON.parse(execFileSync(process.execPath, [join(root, 'bin/run.js'), 'completion', '--json']));
  const blocks = [
    '<!-- Written by "npm run docs". Change the command, not this page. -->',
    '# Commands',
    `${code('orgloop COMMAND --help')} prints the same facts. [The terminal](../terminal.md) covers screens, keys, plain output and exit codes. Every command takes these flags, anywhere on its line:`,
    table(['Flag', 'Meaning'], shown(commands[0].flags).filter(isGlobal).map(flagRow)),
    table(
      ['Command', 'What it does'],
      commands.map(({ id, summary }) => [`[${id}](#${id.replaceAll(' ', '-')})`, prose(summary)]),
    ),
    ...commands.flatMap(section),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function section({ id, summary, description, args, flags, examples }) {
  const argumentRows = shown(args).map((argument) => [code(usageOf(argument)), meaningOf(argument)]);
  const flagRows = shown(flags)
    .filter((flag) => !isGlobal(flag))
    .map(flagRow);
  return [
    `## ${id}`,
    [summary, description ?? []].flat().map(sentence).join(' '),
    ['```sh', ...examples, '```'].join('\n'),
    table(['Argument or flag', 'Meaning'], [...argumentRows, ...flagRows]),
  ];
}

function isGlobal({ helpGroup }) {
  return helpGroup === 'GLOBAL';
}

function usageOf({ name, required, multiple }) {
  const word = name.toUpperCase() + (multiple ? '...' : '');
  return required ? word : `[${word}]`;
}

function flagRow(flag) {
  const { name, char, type, allowNo, helpValue = '<value>' } = flag;
  return [
    code(`${char ? `-${char}, ` : ''}--${allowNo ? '[no-]' : ''}${name}${type === 'option' ? ` ${helpValue}` : ''}`),
    meaningOf(flag),
  ];
}

function meaningOf({ summary, description, options, default: fallback, multiple, type }) {
  return [
    sentence(summary ?? description),
    options && `${multiple && type === 'option' ? 'Any' : 'One'} of ${options.map(code).join(', ')}.`,
    fallback && type !== 'boolean' && `Default: ${code(fallback)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}
