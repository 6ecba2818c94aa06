import { dump } from 'js-yaml';
import { visible } from '../../base/text';
import type { Inspection } from '../../services/project/inspect';
import { type Block, card, code, grid, section, spaced } from '../layout/blocks';
import type { Style, View } from '../layout/view';

export const inspectView: View<Inspection | Inspection[]> = {
  report: (found, style) => spaced([found].flat().map((each) => nodeBlocks(each, style))),
  json: (found) => (Array.isArray(found) ? found.map(nodeJson) : nodeJson(found)),
};

function nodeJson({ address, place, effective, routes }: Inspection): object {
  return { ...effective, routes, address, place };
}

function nodeBlocks({ address, place, spec, definition: written, routes, text }: Inspection, style: Style): Block[] {
  const linesOf = (block: string): string[] =>
    visible(block.trimEnd())
      .split('\n')
      .map((line) => line.trimEnd());
  // YAML folds its own long text, and is still YAML then.
  const lineWidth = style.isColorSupported ? 76 : -1;
  const yaml = linesOf(dump(written, { lineWidth, skipInvalid: true }));
  const definition = code(yaml.map((line) => line.replace(/(?<=^[ -]*)[\w.]+:(?= |$)/, style.cyan)));
  const attached = (lines: string[]): Block =>
    spec.kind === 'route'
      ? section('Prompt', [card('info', lines)])
      : section(spec.program ? 'Program' : 'Script', [code(lines)]);
  return spaced([
    [section(address, [definition], place ?? '')],
    routes && spec.kind !== 'logger' ? [grid([[style.bold('Routes'), routes.join(', ') || 'none']])] : [],
    text === undefined ? [] : [attached(linesOf(text))],
  ]);
}
