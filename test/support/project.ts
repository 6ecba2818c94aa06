import { spawn } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { stringify } from 'yaml';
import { freePort } from './http';

export const ROOT = join(import.meta.dirname, '../..');
export const BIN = join(ROOT, 'bin/run.js');

export function scratchDir() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'orgloop-test-')));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

/** An object is written as YAML, and text that starts with `#!` is made executable. */
export function writeFiles(dir, files) {
  for (const [name, content] of Object.entries(files)) {
    const text = typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content);
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text, { mode: String(text).startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** Whether a process still runs. One that has ended but was not yet reaped does not. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** A project in a scratch folder, with its own home and port, driven through the built CLI. */
export async function createProject(files = {}, variables = {}) {
  const dir = scratchDir();
  const home = scratchDir();
  const port = await freePort();
  const env = { PATH: process.env.PATH, HOME: home, ORGLOOP_PORT: String(port), ...variables };
  const children = new Set();
  writeFiles(dir, files);

  const project = {
    dir,
    home,
    port,
    env,
    url: `http://127.0.0.1:${port}`,
    write: (more) => writeFiles(dir, more),
    read: (name) => readFileSync(join(dir, name), 'utf8'),

    /** Starts the CLI. `output` grows as it prints, and `done` gives `{code, stdout, stderr, all}`. */
    spawn(args, { input = '', env: more = {}, cwd = dir } = {}) {
      const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...env, ...more } });
      const output = { stdout: '', stderr: '', all: '' };
      for (const name of ['stdout', 'stderr']) {
        child[name].setEncoding('utf8').on('data', (text) => {
          output[name] += text;
          output.all += text;
        });
      }
      child.stdin.on('error', () => {}).end(input);
      children.add(child);
      return {
        child,
        output,
        done: new Promise((resolve) => child.on('close', (code) => resolve({ code, ...output }))),
      };
    },
    run: (...args) => project.spawn(args).done,
    /** Runs a command that must succeed. */
    async ok(...args) {
      const result = await project.run(...args);
      expect(result.code, `orgloop ${args.join(' ')}\n${result.all}`).toBe(0);
      return result;
    },
    json: async (...args) => JSON.parse((await project.run(...args, '--json')).stdout),
    /** Writes `more` and applies, which starts a daemon if none runs. */
    apply(more = {}) {
      project.write(more);
      return project.ok('apply', '--auto-approve');
    },

    /** Posts to `/webhook/<source>`, or to a path that starts with a slash. */
    async post(source, body, headers = {}) {
      const response = await fetch(`${project.url}${source.startsWith('/') ? source : `/webhook/${source}`}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
      });
      const text = await response.text();
      return { status: response.status, text, body: text.startsWith('{') ? JSON.parse(text) : undefined };
    },

    /** The record that the daemon leaves in the state folder. */
    daemon() {
      const path = join(env.ORGLOOP_STATE_DIR ?? join(dir, '.orgloop'), 'daemon.json');
      return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
    },
    /** `kill -9`, of this project's own daemon only. */
    async crash() {
      const pid = project.daemon()?.pid;
      if (!pid || pid === killed || pid === process.pid || !isAlive(pid)) return;
      killed = pid;
      process.kill(pid, 'SIGKILL');
      await expect.poll(() => isAlive(pid)).toBe(false);
    },
  };
  let killed: number | undefined;
  onTestFinished(async () => {
    for (const child of children) child.kill('SIGKILL');
    await project.crash();
  });
  return project;
}
