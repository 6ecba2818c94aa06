import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseJson } from '../../src/base/json';
import { conditionsOf, holds } from '../../src/engine/conditions';
import { RouteIndex } from '../../src/engine/route-index';

const routeOf = (when, uid = 0) => ({ uid, conditions: conditionsOf({ source: ['in'], ...when }), takesTools: false });
const eventOf = (payload, kind = 'any') => ({
  type: 'resource.changed',
  provenance: { platform_event: kind },
  payload,
});
const matches = (when, event) => new RouteIndex([routeOf(when)]).match(event).length === 1;

test('the index finds exactly the routes whose conditions all hold', () => {
  const scalar = fc.constantFrom('a', 'b', '1', 1, 2, true, null);
  const field = fc.constantFrom(
    'x',
    'y',
    'list.0',
    'list.length',
    '__proto__',
    ...Array.from({ length: 30 }, (_, n) => `k${n}`),
  );
  const when = fc.record(
    {
      events: fc.subarray(['resource.changed', 'actor.stopped'], { minLength: 1 }),
      kinds: fc.subarray(['pr.opened', 'pr.*', '*.closed', '*', 'p?.o*', '{pr,issue}.closed', '!pr.*'], {
        minLength: 1,
        maxLength: 2,
      }),
      filter: fc.dictionary(
        field.map((name) => `payload.${name}`),
        fc.oneof(scalar, fc.array(scalar, { minLength: 2, maxLength: 3 })),
        { maxKeys: 2 },
      ),
    },
    { requiredKeys: [] },
  );
  const payload = fc.record(
    { x: scalar, y: scalar, k3: scalar, list: fc.array(scalar, { maxLength: 2 }) },
    { requiredKeys: [] },
  );
  const event = fc
    .tuple(payload, fc.constantFrom('pr.opened', 'pr.closed', 'issue.closed', 'pr', ''))
    .map((parts) => eventOf(...parts));
  fc.assert(
    fc.property(fc.array(when, { maxLength: 80, size: 'max' }), event, (whens, one) => {
      const routes = whens.map(routeOf);
      expect(new RouteIndex(routes).match(one)).toEqual(
        routes.filter(({ conditions }) => conditions.every((each) => holds(each, one))),
      );
    }),
  );
});

test('a filter compares strictly, and a list means any of its values', () => {
  expect(matches({ filter: { 'payload.n': [1, 2] } }, eventOf({ n: 2 }))).toBe(true);
  expect(matches({ filter: { 'payload.n': '1' } }, eventOf({ n: 1 }))).toBe(false);
  expect(matches({ filter: { 'payload.n': null } }, eventOf({}))).toBe(false);
  expect(matches({ filter: { 'payload.constructor.name': 'Object' } }, eventOf({}))).toBe(false);
  const exact = { filter: { 'payload.id': '9007199254740993' } };
  expect(matches(exact, eventOf(parseJson('{"id":9007199254740993}')))).toBe(true);
  expect(matches(exact, eventOf(parseJson('{"id":9007199254740992}')))).toBe(false);
});

test('a star in a kind spans dots and slashes', () => {
  expect(matches({ kinds: ['sentry.*'] }, eventOf({}, 'sentry.issue.created'))).toBe(true);
  expect(matches({ kinds: ['deploy.*'] }, eventOf({}, 'deploy.acme/web'))).toBe(true);
  expect(matches({ kinds: ['sentry.*'] }, eventOf({}, 'sentry'))).toBe(false);
  expect(matches({ kinds: ['*'] }, { provenance: { platform_event: 'tool.Bash', tool: 'Bash' } })).toBe(false);
});
