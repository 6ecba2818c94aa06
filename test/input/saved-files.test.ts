import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Variables } from '../../src/control/environment';
import { startServer } from '../support/http';
import { createProject, scratchDir, writeFiles } from '../support/project';
import { wiring } from '../support/wiring';

function tokenIn(content) {
  const dir = scratchDir();
  writeFiles(dir, { '.env': content });
  return new Variables({}, { dir, environment: undefined }).lookup('TOKEN');
}

test.each([
  '\ufeffTOKEN=a#1\r\n',
  '```env\nTOKEN=a#1\nEMPTY=\n```\n',
  '\texport\u00a0TOKEN\u00a0=\u00a0"a#1"\u00a0# it’s mine\r',
  'TOKEN=“old”\nTOKEN=a#1\nUNUSED=“other”',
  Buffer.from('# café\nTOKEN=a#1', 'latin1'),
])('.env saved as %j gives the value', (content) => {
  expect(tokenIn(content)).toBe('a#1');
});

test.each([
  ['\nTOKEN=“s3cret”', '.env:2: the value of TOKEN is in curly quotes'],
  ['TOKEN="s3cret”', '.env:1: the value of TOKEN has a quote that is not closed'],
  ['TOKEN=Bearer\u00a0s3cret', '.env:1: the value of TOKEN holds a no-break or invisible space'],
  ['TOKEN=s3cret\u200b', '.env:1: the value of TOKEN holds a no-break or invisible space'],
  [Buffer.from('TOKEN=s3cré', 'latin1'), '.env:1: the value of TOKEN is not UTF-8 text'],
  [Buffer.from('\ufeffTOKEN=s3cret', 'utf16le'), '.env is not UTF-8 text'],
])('.env saved as %j is refused with the cause', (content, message) => {
  expect(() => tokenIn(content)).toThrow(expect.objectContaining({ message }));
});

test('a project under a long path with spaces and accents runs, from files that Windows saved', async () => {
  const actor = await startServer();
  const windows = (text) => `\ufeff${text.replaceAll('\n', '\r\n')}`;
  const project = await createProject();
  const cwd = join(project.dir, ...Array(4).fill("Zoë's 100% [café] #1 $HOME ".repeat(3).trim()));
  project.env.ORGLOOP_STATE_DIR = join(cwd, '.orgloop');
  const run = async (...args) => {
    const { code, all, stdout } = await project.spawn(args, { cwd, env: { ORGLOOP_STATE_DIR: undefined } }).done;
    expect(code, all).toBe(0);
    return stdout;
  };
  writeFiles(cwd, {
    ...wiring('${URL}', {
      route: { transforms: [{ ref: 'script' }], with: { prompt_file: 'mes règles/à lire.md' } },
      transforms: [{ name: 'script', type: 'script', script: 'mes règles/laisse passer.sh' }],
      loggers: [{ name: 'file', type: 'file', config: { path: 'journal d’été.log' } }],
    }),
    ['mes règles/à lire.md'.normalize('NFD')]: windows('Lisez\nceci.\n'),
    'mes règles/laisse passer.sh': '#!/bin/sh\nsed s/avant/après/\n',
    '.env': windows(`URL=“${actor.url}”\n`),
    'événement.JSON': windows('{\n"source": "in", "payload": {"text": "avant"}\n}\n'),
    'tests/à faire.YML': windows(
      'tests:\n  - name: a\n    events: [{ source: in, file: événement.JSON }]\n    expect: [{ route: main, wakes: 1 }]\n',
    ),
  });
  for (const line of ['validate', 'doctor', 'apply --auto-approve']) {
    const { code, all } = await project.spawn(line.split(' '), { cwd }).done;
    expect([code === 0, all]).toEqual([false, expect.stringContaining('.env:1: the value of URL is in curly quotes')]);
  }
  writeFiles(cwd, { '.env': windows(`URL="${actor.url}"\n`) });
  expect(await run('test')).toContain('1 passed');
  await run('plan', '--out', 'plan');
  writeFiles(cwd, { plan: windows(project.read(join(cwd, 'plan').slice(project.dir.length))) });
  await run('apply', 'plan');
  await project.post('in', { text: 'avant' });
  await expect
    .poll(actor.accepted)
    .toMatchObject([{ event: { payload: { text: 'après' } }, launch_prompt: 'Lisez\nceci.\n' }]);
  writeFiles(cwd, { 'été.jsonl': windows(`${await run('events', 'export')}\n`) });
  expect(await run('plan', '--replay-file', 'été.jsonl')).toContain('1 event');
  await run('stop');

  const env = { ORGLOOP_STATE_DIR: join(cwd, 'a'.repeat(200)) };
  const { all } = await project.spawn(['apply', '--auto-approve'], { cwd, env }).done;
  expect(all).toContain('SQLite cannot open a path of more than 504 bytes');
});

test('an event, a plan or a recording that cannot be read says why', async () => {
  const cases = [
    ['test', '```json\n{"a": 1}\n```', 'line 1 has a Markdown code fence'],
    ['test', '{"a": "“fine”",\n“b”: 1}', 'line 2 has curly quotes'],
    ['test', '{"a":\u00a01}', 'line 1 has a no-break or invisible space'],
    ['test', '{"a": "http://b\\"",\r\n}', 'line 1 has a comma after the last member'],
    ['test', Buffer.from('{"source": "in", "payload": "café"}', 'latin1'), 'not UTF-8'],
    ['show', Buffer.from('\ufeff{"orgloop_plan": 1}', 'utf16le'), 'not UTF-8'],
    ['plan --replay-file', Buffer.alloc(102 * 1024 * 1024, 'a'), 'a line past the limit of 100MB'],
  ];
  const project = await createProject(wiring('${URL}'));
  for (const [command, content, cause] of cases) {
    project.write({ file: content });
    expect((await project.run(...command.split(' '), 'file')).stderr).toContain(cause);
  }
});
