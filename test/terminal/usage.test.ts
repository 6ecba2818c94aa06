import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, createProject } from '../support/project';

test('every command has a summary, and examples that use only its own flags', async () => {
  const commands = await (await createProject()).json('completion');
  expect(commands.length).toBeGreaterThan(50);
  for (const { id, summary, examples = [], flags } of commands) {
    expect(summary, id).toMatch(/^[A-Z].*[^.]$/);
    const uses = examples
      .flatMap((example) => example.split(/ [|&]+ /))
      .filter((part) => part.includes(`orgloop ${id}`));
    expect(uses, id).not.toEqual([]);
    for (const [, flag] of uses.join(' ').matchAll(/ --(?:no-)?([a-z-]+)/g))
      expect(Object.keys(flags), id).toContain(flag);
  }
});

test('a mistyped line exits 1 with a suggestion, as JSON if that was asked for', async () => {
  const project = await createProject();
  const suggestions = {
    rutes: '"orgloop routes"',
    stauts: '"orgloop status"',
    'queue retyr': '"orgloop queue --help"',
    'token lsit': '"orgloop token list"',
    'apply --auto-aprove': '"--auto-approve"',
    'plan --fromat=json': '"--format"',
    'routes --format svg': 'table, graph, mermaid, dot',
  };
  for (const [line, suggestion] of Object.entries(suggestions))
    expect(await project.run(...line.split(' ')), line).toMatchObject({
      code: 1,
      stdout: '',
      stderr: expect.stringContaining(suggestion),
    });
  expect(await project.json('status', '--qiet')).toEqual({
    error: 'Nonexistent flag: --qiet',
    code: 'usage',
    help: 'Did you mean "--quiet"?',
  });
  expect((await project.ok('queue', 'retry', '--help')).stdout).toMatch(/\nEXAMPLES\n {2}\$ orgloop queue retry/);
});

test('a reader that has left changes no exit code, stops no apply, and ends a followed log', async () => {
  const project = await createProject();
  const unread = async (line) => {
    const child = spawn(process.execPath, [BIN, ...line.split(' ')], { cwd: project.dir, env: project.env });
    child.stdout.destroy();
    return (await once(child, 'exit'))[0];
  };
  await project.ok('init', '--no-interactive');
  expect(await unread('plan --detailed-exitcode')).toBe(2);
  expect(await unread('apply --auto-approve')).toBe(0);
  expect(await unread('plan --detailed-exitcode')).toBe(0);
  await project.spawn(['emit', 'inbound'], { input: '{}' }).done;
  expect(await unread('logs --follow')).toBe(0);
  project.write({ 'orgloop.yaml': 'routes: 1' });
  expect(await unread('doctor --json')).toBe(2);
});

test('a missing argument is never taken from standard input', async () => {
  const project = await createProject();
  for (const line of ['run', 'token revoke', 'events resend'])
    expect((await project.spawn(line.split(' '), { input: 'piped\n' }).done).stderr, line).toContain(
      'Missing 1 required arg',
    );
});

test('bash completes commands, flags and their values', async () => {
  const project = await createProject();
  project.write({ 'completion.bash': (await project.ok('completion', 'bash')).stdout });
  const script = 'source "$1"; shift; COMP_WORDS=(orgloop "$@"); COMP_CWORD=$#; _orgloop; echo "${COMPREPLY[*]}"';
  const complete = (line) =>
    String(execFileSync('bash', ['-c', script, '-', join(project.dir, 'completion.bash'), ...line.split(' ')])).trim();
  const lines = ['ro', '-c . queue re', 'queue retry --a', 'routes --format ', 'hook install c', 'apply '];
  expect(lines.map(complete)).toEqual([
    'rollback routes',
    'release retry',
    '--actor --all',
    'table graph mermaid dot',
    'claude-code codex',
    '',
  ]);
});
