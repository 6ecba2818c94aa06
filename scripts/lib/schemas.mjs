import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const load = (file) => JSON.parse(readFileSync(join(root, file), 'utf8'));

/** A schema with every `$ref` inlined. Keywords beside a `$ref` are laid over what it names. */
export function readSchema(file) {
  const { $schema, $id, definitions, ...schema } = load(file);
  return inline(schema, file);
}

function inline(node, file) {
  if (Array.isArray(node)) return node.map((each) => inline(each, file));
  if (typeof node !== 'object' || node === null) return node;
  const { $ref, ...rest } = node;
  const own = Object.fromEntries(Object.entries(rest).map(([key, value]) => [key, inline(value, file)]));
  if ($ref === undefined) return own;
  const [path, pointer] = $ref.split('#');
  const target = path ? join(dirname(file), path) : file;
  if (!pointer) return { ...readSchema(target), ...own };
  const steps = pointer.split('/').slice(1);
  return {
    ...inline(
      steps.reduce((value, step) => value[step], load(target)),
      target,
    ),
    ...own,
  };
}
