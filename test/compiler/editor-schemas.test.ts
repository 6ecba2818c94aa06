import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../support/project';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const validator = (name) =>
  new Ajv({ allErrors: true, strictTypes: false, strictRequired: false }).compile(
    JSON.parse(read('schemas/editor', name)),
  );

test("an editor accepts what the compiler does, and sees into a plugin's config", () => {
  const [project, module] = [validator('project.json'), validator('module.json')];
  const text = read('test/compiler/fixtures/one-file/orgloop.yaml');
  expect(project(parse(text.replace('10m', '${EVERY}'))) || project.errors).toBe(true);
  expect(project(parse(text.replace('10m', '10 minutes')))).toBe(false);
  expect(project(parse(text.replace('agent_id', 'agent')))).toBe(false);
  expect(project.errors[0]).toMatchObject({
    instancePath: '/actors/0/config',
    params: { additionalProperty: 'agent' },
  });
  const actors = [{ id: 'a', connector: 'exec', concurrency: '${inputs.n}', config: { command: ['work'] } }];
  expect(module({ inputs: { n: { type: 'integer' } }, actors, routes: ['more/*.yaml'] }) || module.errors).toBe(true);
});

test('an editor completes kinds, knows environments, and refuses a rate that the compiler would', () => {
  const project = validator('project.json');
  const withBudget = (budget) => ({
    required_version: '>=1',
    inputs: { budget: { type: 'string' } },
    environments: { prod: { inputs: { budget: '5/1h' } } },
    routes: [{ name: 'r', when: { source: 's', kinds: ['any.*'] }, then: { actor: 'a' }, wake: { budget } }],
  });
  for (const budget of ['20/1h', '20/h', 'none', '${inputs.budget}'])
    expect(project(withBudget(budget)) || project.errors).toBe(true);
  expect(project(withBudget('20/hour'))).toBe(false);
  const [kinds] = project.schema.definitions.route.properties.when.properties.kinds.anyOf;
  expect(kinds.items.examples).toEqual(
    expect.arrayContaining(['pull_request.review_submitted', 'issues.closed', 'issue.created', 'delivery.dead']),
  );
});
