import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkValue, looksSecret } from '../../src/sdk/config';
import { compileSchema } from '../../src/sdk/config/compile';
import { resolveConfig, resolveSettings, resolveSpec, secretNames } from '../../src/sdk/config/resolve';

const schema = compileSchema(
  {
    type: 'object',
    additionalProperties: false,
    properties: {
      count: { type: 'integer', minimum: 1 },
      on: { type: 'boolean' },
      ports: { type: 'array', items: { type: 'integer' } },
      every: { type: 'string', format: 'duration', default: '5m' },
      url: { type: 'string', format: 'url' },
      pin: { type: 'string', minLength: 1, 'x-secret': true },
      names: { type: 'string' },
    },
  },
  true,
);
const from = (values) => (name) => values[name];

test('a variable passes every check as written, and becomes the type that the schema wants', async () => {
  const written = { count: '${N}', on: '${ON:-TRUE}', ports: '${PORTS}', pin: '${N}', names: '$${N} ${N}' };
  expect(checkValue(schema, written)).toEqual([]);
  expect(await resolveConfig({ schema }, written, from({ N: '007', PORTS: '1, 2' }))).toEqual({
    config: { count: 7, on: true, ports: [1, 2], pin: '007', names: '${N} 007', every: '5m' },
    problems: [],
  });
});

test('any value arrives as it is, even one that looks like a variable', async () => {
  const texts = fc.string({ minLength: 1, unit: fc.constantFrom(...'${}:-&\\"a\n') });
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      expect(await resolveConfig({ schema }, { pin: '${A}' }, () => text)).toMatchObject({
        config: { pin: text },
        problems: [],
      });
    }),
  );
});

test('messages name the variable and never its value', async () => {
  const messages = async (written, values, check) =>
    (await resolveConfig({ schema, check }, written, from(values))).problems.map(({ message }) => message);
  expect(await messages({ url: '${A}/${B}', pin: '${C}' }, {})).toEqual([
    'A is not set',
    'B is not set',
    'C is not set',
  ]);
  expect(await messages({ count: '${A}', every: '${A}', pin: '${B}' }, { A: 'MARKER "${x}"', B: '' })).toEqual([
    '"count" must be a whole number, not text (from A)',
    '"pin" must not be empty (from B)',
    expect.stringMatching(/^(?!.*(MARKER|x)).* is not a duration \(from A\)$/),
  ]);
  const check = ({ names }) => [{ path: ['names'], message: `"${names.split(',')[1]}" is unknown` }];
  expect(await messages({ names: '${A}' }, { A: 'ann,MARKER' }, check)).toEqual(['The value is unknown (from A)']);
});

test("a spec's own fields resolve, while filters stay text and plugin configs are left alone", () => {
  const route = {
    ...{ kind: 'route', name: 'r', when: { source: ['in'], filter: { 'payload.n': '${N}' } } },
    transforms: [{ ref: 't', on_error: '${POLICY}', config: { a: '${UNSET}' } }],
    then: { actor: 'out', config: { lane: '${N}' } },
    wake: { mode: 'batch', max_events: '${N}', cooldown: '${WAIT}' },
  };
  const values = { N: '3', POLICY: 'halt', WAIT: '1m' };
  expect(resolveSpec(route, from(values))).toMatchObject({
    problems: [],
    spec: {
      when: { filter: { 'payload.n': '3' } },
      transforms: [{ on_error: 'hold', config: { a: '${UNSET}' } }],
      ...{ then: { config: { lane: '3' } }, wake: { max_events: 3, cooldown: '1m' } },
    },
  });
  expect(resolveSpec(route, from({ ...values, WAIT: 'soon' })).problems).toMatchObject([
    { path: ['wake', 'cooldown'], message: 'The value is not a duration (from WAIT)' },
  ]);
  const plain = { kind: 'logger', name: 'l', plugin: 'file', config: {} };
  expect(resolveSpec(plain, from({})).spec).toBe(plain);
  expect(resolveSettings({ name: 'a', max_hops: '${N}' }, from(values))).toEqual({
    settings: { name: 'a', max_hops: 3 },
    problems: [],
  });
});

test('secrets are known by their field, their key, their place in a URL or their own name', () => {
  const config = {
    pin: '${A}',
    url: 'https://${USER}:${B}@${HOST:-a}/${API_TOKEN}?key=${C}&team=${TEAM}',
    names: '${D}',
  };
  expect(secretNames(schema, config)).toEqual(['A', 'API_TOKEN', 'B', 'C']);
  expect(secretNames(undefined, { deep: { clientSecret: '${A}', session_key: '${B}' } })).toEqual(['A']);
  expect(
    ['Authorization', 'X-Api-Key', 'auth_token_env', 'AWS_SECRET_ACCESS_KEY'].filter((name) => !looksSecret(name)),
  ).toEqual([]);
  expect(['key', 'max_tokens', 'token_command', 'LINEAR_TEAM_KEY', 'author', 'path'].filter(looksSecret)).toEqual([]);
});
