// A wake as the text of a message. What comes from an event can mention nobody, and cannot label a link.
import { readPath, splitPath } from '../../base/dot-path';
import { textOf } from '../../base/json';
import { parseTemplate, type Template, textAt } from '../../base/template';
import { counted, oneLine, shorten, visible } from '../../base/text';
import type { OrgEvent } from '../../graph/event';
import type { Wake } from '../../sdk/actor';

/** Slack cuts a text at 40,000 characters. This leaves room to say what was left out. */
const LONGEST_TEXT = 39_000;
const LONGEST_VALUE = 3000;
const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const TITLES = ['pr_title', 'issue_title', 'title', 'subject', 'summary', 'text', 'message', 'data.issue.title'].map(
  (key) => splitPath(`payload.${key}`),
);
const LINKS = ['provenance.url', 'payload.html_url', 'payload.url'].map(splitPath);

/** The prompt, then a line for each event. */
export function textOfWake(wake: Wake, template: string | undefined): string {
  const parts = template === undefined ? undefined : parseTemplate(template);
  const prompt = promptOf(wake);
  const lines = prompt ? [shorten(prompt, LONGEST_TEXT / 2)] : [];
  let length = lines[0]?.length ?? 0;
  for (const [index, event] of wake.events.entries()) {
    const line = shorten((parts && fill(parts, event).trim()) || describe(event), LONGEST_TEXT / 2 - 1);
    length += line.length + 1;
    if (length > LONGEST_TEXT) {
      lines.push(`…and ${counted(wake.events.length - index, 'more event')}, in wake ${wake.id}`);
      break;
    }
    lines.push(line);
  }
  return lines.join('\n');
}

/** `launch_prompt` may hold placeholders, so it is filled again here, with escaping. */
function promptOf({ prompt, promptFile, rawConfig, event }: Wake): string | undefined {
  const { launch_prompt } = rawConfig;
  return (
    !promptFile && typeof launch_prompt === 'string' ? fill(parseTemplate(launch_prompt), event) : prompt
  )?.trim();
}

function fill(template: Template, event: OrgEvent): string {
  let text = '';
  for (const part of template) {
    if (typeof part === 'string') {
      text += part;
      continue;
    }
    let value = escapeText(visible(shorten(textAt(event, part).replaceAll('\r\n', '\n'), LONGEST_VALUE)));
    // In `<{{url}}|label>`, a value of `!channel` would make a mention, and one with a bar would supply the label.
    if (/<[^>|]*$/.test(text)) value = value.replace(/^\s*[!@#]|\|/g, (mark) => mark.replace(/[!@#|]/, percentEncode));
    text += value;
  }
  return text;
}

function describe(event: OrgEvent): string {
  const { platform_event, author } = event.provenance;
  const [title, link] = [TITLES, LINKS].map((paths) =>
    paths.map((path) => readPath(event, path)).find((value) => typeof value === 'string' && value !== ''),
  );
  const what = `*${oneLine(textOf(platform_event ?? event.type))}* from ${event.source}`;
  const who = author ? `, by ${oneLine(textOf(author))}` : '';
  return escapeText(`${what}${who}: ${oneLine(textOf(title ?? event.payload))} ${oneLine(textOf(link), 1000)}`.trim());
}

function escapeText(text: string): string {
  return text.replace(/[&<>]/g, (mark) => ENTITIES[mark] ?? mark);
}

function percentEncode(mark: string): string {
  return `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
}
