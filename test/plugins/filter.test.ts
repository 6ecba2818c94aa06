import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ExactNumber, parseJson, stringifyJson } from '../../src/base/json';
import { filter } from '../../src/plugins/filter';
import { compileRegex } from '../../src/sdk/transforms/regex';
import { anEvent, createTransform, problemsOf } from '../support/plugin';

const LONG = new ExactNumber('9007199254740993');

describe('patterns', () => {
  test.each([
    ['alice', ['alice'], ['Alice', 'alice2', ['alice'], undefined]],
    ['alice, dependabot[bot],', ['alice', 'dependabot[bot]'], ['', 'dependabotb']],
    ['1,2', [1, 2, '2'], [12, '1,2']],
    [true, [true, 'true'], [false, 1]],
    [
      ['a,b', null, 7],
      ['a,b', null, undefined, 7],
      ['a', 'null'],
    ],
    ['undefined', ['undefined'], [undefined]],
    ['/^undef|^$/', ['undefined', ''], [undefined, null]],
    ['9007199254740993', [LONG], [new ExactNumber('9007199254740992')]],
    ['/^a{1,2}$/', ['a', 'aa'], ['aaa']],
    ['/^a{1,2}$/, bob, /^c/i', ['aa', 'bob', 'Carol'], ['aaa']],
    ['/^feature/(a|b){1,2}$/', ['feature/ab'], ['feature/c']],
    ['/^\\/Users\\/alice\\/work\\//', ['/Users/alice/work/api'], ['/old/Users/alice/work/']],
    ['/\\bbug\\b/', [['docs', 'bug'], 'a bug'], [['debug']]],
    ['/(?<!de)bug/', ['a bug'], ['debug']],
    ['/usr/bin', ['/usr/bin'], ['usr']],
    ['/srv/a,/srv/b/', ['/srv/a', '/srv/b/'], ['/x/srv/b/y']],
    [{ equals: '/tmp/' }, ['/tmp/'], ['/var/tmp/x']],
    ['/^(a+)+$/', ['aaa'], [`${'a'.repeat(50_000)}!`]],
  ])('%j', async (pattern, matching, others) => {
    const { run } = await createTransform(filter, { match: { 'payload.x': pattern } });
    expect(matching.map((x) => run(anEvent({ x })).action)).toEqual(matching.map(() => 'pass'));
    expect(others.map((x) => run(anEvent({ x })).action)).toEqual(others.map(() => 'drop'));
  });

  test('regular expressions agree with the built-in engine, on the plain-text path too', async () => {
    const atom = fc.constantFrom('a', 'b', '\\/', '\\.', '\\$', '\\\\', '.', 'a*', '[ab]', '\\d');
    const body = fc.tuple(
      fc.constantFrom('', '^'),
      fc.array(atom, { minLength: 1, maxLength: 3 }),
      fc.constantFrom('', '$'),
    );
    const texts = fc.array(fc.string({ unit: fc.constantFrom(...'abA/.$\\1\n'), maxLength: 4 }), { minLength: 30 });
    await fc.assert(
      fc.asyncProperty(body, fc.constantFrom('', '', 'i', 'ms'), texts, async (parts, flags, samples) => {
        const source = parts.flat().join('');
        const isFoundIn = await compileRegex(`/${source}/${flags}`);
        expect(samples.filter(isFoundIn)).toEqual(samples.filter((text) => new RegExp(source, flags).test(text)));
      }),
    );
  });

  test('a reason names the condition, and quotes a variable rather than its value', async () => {
    const config = (team) => ({
      exclude: { 'payload.type': 'bot' },
      match: { 'payload.repo': '/^acme/' },
      match_any: { 'payload.author': [team, 'zoe'], 'payload.urgent': true },
    });
    const { run } = await createTransform(filter, config('alice,bob'), { written: config('${TEAM}') });
    const payloads = [
      { type: 'bot' },
      {},
      { repo: 'acme', author: 'eve\u001b\u202e' },
      { repo: 'acme', author: 'bob' },
    ];
    expect(payloads.map((payload) => run(anEvent(payload)).reason)).toEqual([
      'exclude: payload.type is "bot", which matches "bot"',
      'match: payload.repo is missing, wanted "/^acme/"',
      'match_any: payload.author is "eve\\u001b\\u202e", wanted ["${TEAM}","zoe"]; payload.urgent is missing, wanted true',
      undefined,
    ]);
  });

  test('every mistake is found without running anything', async () => {
    const problems = await problemsOf(filter, {
      exclude: { a: '/(/', b: 'x,/a(?=b)/', c: '/(${OPEN}/', provenance: { author: 'x' } },
      jq: '.a\n| nope(1)',
    });
    expect(problems.map(({ path, message }) => `${path.join(' ')}: ${message}`)).toEqual([
      'exclude a: The regular expression is not valid: missing closing )',
      'exclude b: The regular expression is not valid: invalid or unsupported Perl syntax',
      'exclude provenance: A map is not a pattern',
      'jq: The jq program is not valid: nope/1 is not defined (line 2, column 3)',
    ]);
    expect(await problemsOf(filter, { jq: '-length | until(false; .) # never ends' })).toEqual([]);
    for (const jq of ['1; def other: 2', 'include "/etc/passwd"; .', 'module {}; .']) {
      expect(await problemsOf(filter, { jq })).toHaveLength(1);
    }
  });
});

describe('jq', () => {
  const failed = (error) => ({ action: 'failed', reason: error.message });
  const runAll = async (config, payloads) => {
    const { run } = await createTransform(filter, config);
    return Promise.all(payloads.map((payload) => Promise.resolve(run(anEvent(payload))).catch(failed)));
  };

  test('events share a call, each with its own result or error, after the other conditions', async () => {
    const jq = '.payload.labels | any(.name == "needs-review")';
    const labels = [{ name: 'needs-review' }];
    const verdicts = await runAll({ jq, exclude: { 'payload.draft': true } }, [
      { labels },
      {},
      { labels: [] },
      { labels, draft: true },
      { labels, text: 'two\nlines \ud800 😀' },
    ]);
    expect(verdicts.map(({ reason, action }) => reason ?? action)).toEqual([
      'pass',
      `jq failed (Cannot iterate over null (null)): ${jq}`,
      `jq gave false: ${jq}`,
      'exclude: payload.draft is true, which matches true',
      'pass',
    ]);
  });

  test.each([
    ['select(.payload.n == 1)', ['pass', 'drop']],
    ['.payload.n == (2, 1)', ['pass', 'drop']],
    ['.payload.n - 1', ['pass', 'pass']],
    ['[inputs] == [] and (try input catch true) == true', ['pass', 'pass']],
    ['[env.PATH, $ENV.PATH] | any(contains("bin"))', ['drop', 'drop']],
  ])('%s', async (jq, actions) => {
    const verdicts = await runAll({ jq }, [{ n: 1 }, { n: 2 }]);
    expect(verdicts.map(({ action, event }) => event ?? action)).toEqual(actions);
  });

  test('a changed event replaces the original, with its long numbers; a part of it does not', async () => {
    const payloads = ['9007199254740993', '9007199254740992'].map((id) =>
      parseJson(`{"id":${id},"__proto__":{"a":1}}`),
    );
    const [kept, other] = await runAll({ jq: 'select(.payload.id == 9007199254740993) | .payload.n = 1' }, payloads);
    expect(stringifyJson(kept.event.payload)).toBe('{"id":9007199254740993,"__proto__":{"a":1},"n":1}');
    expect(other.action).toBe('drop');
    expect(await runAll({ jq: '.payload' }, [{ id: 5 }])).toEqual([{ action: 'pass' }]);
    expect((await runAll({ jq: '.type = "x"' }, [{}]))[0].reason).toContain('its type is not one of');
  });

  test('a call that cannot be split makes the filter slow, until it has been quick for a while', async () => {
    const { run, plugin } = await createTransform(filter, { jq: 'if .payload.stop then "why" | halt_error end' });
    const events = [anEvent(), anEvent({ stop: true }), anEvent()];
    expect(await Promise.all(events.map(run))).toMatchObject(events.map(() => ({ action: 'defer', ms: 0 })));
    expect(plugin.slow).toBe(true);
    expect(await Promise.all(events.map((event) => run(event).catch(failed)))).toMatchObject([
      { action: 'pass' },
      { action: 'failed', reason: expect.stringContaining('jq stopped (why)') },
      { action: 'pass' },
    ]);
    for (let calls = 0; plugin.slow && calls < 2000; calls++) await run(anEvent());
    expect(plugin.slow).toBe(false);
  });

  test('a program that uses up its memory fails on that event only', async () => {
    const { run } = await createTransform(filter, { jq: '"x" * (.payload.n * 1e8) | true' });
    expect(await run(anEvent({ n: 9 }))).toMatchObject({ action: 'defer' });
    await expect(run(anEvent({ n: 9 }))).rejects.toThrow(/^jq ran out of memory/);
    expect(await run(anEvent({ n: 0 }))).toEqual({ action: 'pass' });
  });
});
