// A throwaway PostgreSQL server, made with the programs that are installed.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { freePort } from './ports.mjs';

const DEBIAN = '/usr/lib/postgresql';
/** PostgreSQL refuses to run as root. */
const OWNER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : {};

function programsDir() {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => b - a) : [];
  const dirs = [...versions.map((version) => join(DEBIAN, version, 'bin')), ...process.env.PATH.split(delimiter)];
  const found = dirs.find((dir) => existsSync(join(dir, 'initdb')) && existsSync(join(dir, 'postgres')));
  if (found) return found;
  throw new Error("No PostgreSQL: install it, or set ORGLOOP_TEST_POSTGRES to the URL of a server's admin user.");
}

/** Runs one statement, on a connection of its own. */
export async function runSql(url, text, values) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A database's tables and rows as plain statements, which `runSql` can load into any supported server. */
export function dumpDatabase(url) {
  const args = ['--inserts', '--no-owner', '--no-privileges', url];
  const dump = execFileSync(join(programsDir(), 'pg_dump'), args, { encoding: 'utf8' });
  // These lines are comments, commands that only psql knows, and settings that differ between versions.
  return dump
    .replace(/^(--|\\(un)?restrict |SET ).*\n/gm, '')
    .replace(/;\n{2,}/g, ';\n')
    .trimStart();
}

/**
 * Gives `url` and `pid`; `crash` and `start`, which keep the data; and `remove`. `settings` are `name=value`, and
 * `files` go into its data folder.
 */
export async function startPostgres(settings = [], files = {}) {
  const programs = programsDir();
  const port = await freePort();
  const password = randomBytes(12).toString('hex');
  const dir = mkdtempSync(join(tmpdir(), 'orgloop-postgres-'));
  writeFileSync(join(dir, 'password'), password, { mode: 0o644 });
  if (OWNER.uid) chownSync(dir, OWNER.uid, OWNER.gid);
  const options = { ...OWNER, cwd: dir, env: { LC_ALL: 'C' } };
  const init = '-D data -U orgloop -E UTF8 -A scram-sha-256 --pwfile password --no-sync';
  execFileSync(join(programs, 'initdb'), init.split(' '), options);
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(dir, 'data', name), text, { mode: 0o600 });
    if (OWNER.uid) chownSync(join(dir, 'data', name), OWNER.uid, OWNER.gid);
  }

  let running;
  const server = {
    url: `postgres://orgloop:${password}@127.0.0.1:${port}/postgres`,
    get pid() {
      return running.child.pid;
    },
    async start() {
      const all = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', ...settings];
      const args = ['-D', 'data', ...all.flatMap((setting) => ['-c', setting])];
      const child = spawn(join(programs, 'postgres'), args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      running = { child, ended: once(child, 'close') };
      let log = '';
      await new Promise((resolve, reject) => {
        child.stderr.on('data', (text) => {
          log = (log + text).slice(-10_000);
          if (log.includes('ready to accept connections')) resolve();
        });
        running.ended.then(() => reject(new Error(`PostgreSQL ended:\n${log}`)), reject);
      });
    },
    /** An immediate shutdown, after which the server has to recover from its log. */
    async crash() {
      running.child.kill('SIGQUIT');
      await running.ended;
    },
    async remove() {
      await server.crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  await server.start();
  return server;
}
