import { dump } from 'js-yaml';
import { type JsonObject, parseOwnJson, stringifyJson } from '../../base/json';
import { visible } from '../../base/text';
import type { NodeSpec } from '../../graph/specs';
import type { Inspection } from '../../services/project/inspect';
import { type Block, card, code, grid, section, spaced } from '../layout/blocks';
import type { View } from '../layout/view';

export const inspectView: View<Inspection> = {
  report({ address, place, spec, routes, text }, style) {
    const linesOf = (block: string): string[] =>
      visible(block.trimEnd())
        .split('\n')
        .map((line) => line.trimEnd());
    // YAML folds its own long text, and is still YAML then.
    const lineWidth = style.isColorSupported ? 76 : -1;
    const yaml = linesOf(dump(definitionOf(spec), { lineWidth, skipInvalid: true }));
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
  },
  json: ({ address, place, spec, routes }) => ({ ...definitionOf(spec), routes, address, place }),
};

/** The node with the keys that its YAML uses. */
function definitionOf(compiled: NodeSpec): JsonObject {
  const spec = parseOwnJson<NodeSpec>(
    stringifyJson(compiled).replace(/\$\{literal\.[0-9a-f]+\}|literal\.[0-9a-f]{8,}/g, '(sensitive)'),
  );
  if (spec.kind === 'route') {
    const { kind: _kind, name, description, when, transforms, then, with: attached, ...rest } = spec;
    const source = when.source.length === 1 ? when.source[0] : when.source;
    return {
      name,
      description,
      when: { ...when, source },
      transforms,
      then,
      with: attached && { prompt_file: attached.prompt_file.path },
      ...rest,
    };
  }
  const { kind, name, plugin, program: _program, secret_program: _secret, ...rest } = spec;
  if (kind === 'source' || kind === 'actor') return { id: name, connector: plugin, ...rest };
  if (spec.kind !== 'transform') return { name, type: plugin, ...rest };
  const { config, ...own } = rest;
  return spec.script
    ? { name, type: 'script', ...own, script: spec.script.path, ...config }
    : { name, type: 'package', package: plugin, ...rest };
}
