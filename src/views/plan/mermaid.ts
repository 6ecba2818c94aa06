import { shorten } from '../../base/text';
import { type Address, kindOf, nameOf } from '../../graph/address';
import type { Plan } from '../../plan/plan';
import { DONE } from './lines';

const MAX_EDGES = 150;
const SHAPES = {
  source: ['([', '])'],
  actor: ['[[', ']]'],
  route: ['[', ']'],
  transform: ['{{', '}}'],
  logger: ['[', ']'],
};
const STROKES = { add: '#1a7f37', change: '#bf8700', move: '#0969da', remove: '#cf222e' };

/** The lines of a flowchart of the changed part of the graph; none if no route is affected. */
export function planMermaid({ picture, changes }: Plan): string[] {
  if (picture.edges.length === 0) return [];
  const actions = new Map(changes.map(({ address, action }) => [address, action]));
  const ids = new Map<Address, string>();
  const nodes: string[] = [];
  const idOf = (address: Address): string => {
    const known = ids.get(address);
    if (known) return known;
    const id = `n${ids.size}`;
    const action = actions.get(address);
    const [open, close] = SHAPES[kindOf(address)];
    const label = escaped(`${shorten(nameOf(address), 60)}${action ? ` (${DONE[action]})` : ''}`);
    nodes.push(`  ${id}${open}"${label}"${close}${action ? `:::${action}` : ''}`);
    ids.set(address, id);
    return id;
  };
  const edges = picture.edges.slice(0, MAX_EDGES).map(({ from, to, action }) => {
    const arrow = { keep: '-->', add: '==>', remove: '-.-x' }[action];
    return `  ${idOf(from)} ${arrow} ${idOf(to)}`;
  });
  const classes = Object.entries(STROKES).map(
    ([action, colour]) => `  classDef ${action} stroke:${colour},stroke-width:3px`,
  );
  return ['flowchart LR', ...nodes, ...edges, ...classes];
}

/** Mermaid reads a label as Markdown and HTML, so all but plain characters become its numeric entities. */
function escaped(label: string): string {
  return label.replace(/[^A-Za-z0-9 .()+-]/gu, (character) => `#${character.codePointAt(0)};`);
}
