import { expect, test } from 'vitest';
import { ManualClock } from '../../src/base/clock';
import { checkToken, createToken } from '../../src/sdk/http/token';
import { scratchDir } from '../support/project';

/** `$N` in `output` counts the runs. */
function tokenFrom(output, more = {}) {
  const [clock, concealed] = [new ManualClock(), []];
  const context = {
    projectDir: scratchDir(),
    clock,
    env: () => ({ PATH: process.env.PATH }),
    conceal: (value) => concealed.push(value),
  };
  const token_command = `echo >> runs; N=$(grep -c '' runs); ${output}`;
  return { token: createToken(undefined, { token_command, ...more }, context), clock, concealed };
}

test.each([
  ['token_ttl', 'echo t$N', { token_ttl: '1h' }],
  ['expires_in', `printf '{"access_token": "t%s", "expires_in": 3600}' $N`, {}],
  ['expires_at', `printf '{"token": "t%s", "expires_at": "2030-01-07T01:00:00Z"}' $N`, { token_ttl: '9h' }],
])('callers share a token until shortly before %s ends it', async (_name, output, more) => {
  const { token, clock, concealed } = tokenFrom(output, more);
  expect(await Promise.all([token.get(), token.get()])).toEqual(['t1', 't1']);
  clock.advance(58 * 60_000);
  expect(await token.get()).toBe('t1');
  clock.advance(90_000);
  expect(await token.get()).toBe('t2');
  expect(concealed).toEqual(['t1', 't2']);
});

test('a 401 renews the token once, however many requests got it', async () => {
  const { token } = tokenFrom('echo t$N');
  const send = async (value) => ({ status: value === 't1' ? 401 : 200, value });
  expect(await Promise.all([token.use(send), token.use(send)])).toEqual(Array(2).fill({ status: 200, value: 't2' }));
  expect(await token.use(async (value) => ({ status: 401, value }))).toEqual({ status: 401, value: 't3' });
});

test('a failure is explained without the token, and the command is tried again', async () => {
  const { token } = tokenFrom('echo s3cret; [ $N = 2 ] || { echo "cannot save s3cret" >&2; exit 3; }');
  await expect(token.get()).rejects.toThrow('token_command exited with 3: cannot save ***');
  expect(await token.get()).toBe('s3cret');
  for (const output of ['true', 'echo Logged in; echo s3cret', `echo '{"token": "s3cret"'`]) {
    await expect(tokenFrom(output).token.get()).rejects.toThrow(/^token_command must print one token[^3]*$/);
  }
  expect(checkToken({ token: 'a', token_command: 'b' }, 'token')).toMatchObject([{ path: ['token_command'] }]);
});
