import { expect } from 'vitest';
import { compileProject } from '../../src/compiler/compile';
import { diskFiles } from '../../src/compiler/files/disk';
import { Catalog } from '../../src/sdk/catalog';
import { scratchDir, writeFiles } from '../support/project';

const modules = import.meta.glob('../../src/plugins/*/index.ts', { eager: true });
export const plugins = new Catalog(Object.values(modules).flatMap(Object.values));

export const compileDir = (dir) => compileProject({ files: diskFiles(dir), manifest: 'orgloop.yaml', plugins });

export function compile(files) {
  const dir = scratchDir();
  writeFiles(dir, files);
  return compileDir(dir);
}

/** `file:line code` for each diagnostic. */
export const brief = ({ diagnostics }) => diagnostics.map(({ range, code }) => `${range.file}:${range.line} ${code}`);
export const codes = ({ diagnostics }) => diagnostics.map(({ code }) => code);

/** Compiles a project that must have no errors. */
export async function valid(files) {
  const compilation = await compile(files);
  expect(compilation.diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return compilation;
}

export const ENDS = {
  sources: [{ id: 'in', connector: 'webhook' }],
  actors: [{ id: 'out', connector: 'webhook', config: { url: 'https://agent.example/wake' } }],
};
export const aRoute = (name, more = {}) => ({ name, when: { source: 'in' }, then: { actor: 'out' }, ...more });
