// Runs the built CLI, its daemon and their baselines. Memory and CPU time come from /proc, so this needs Linux.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { spawn as spawnOnTerminal } from '@lydell/node-pty';
import { dump } from 'js-yaml';
import { importSource } from '../../scripts/lib/catalog.mjs';
import { median, sized } from './size.mjs';
import { eventually } from './wire.mjs';

const { pathOf } = await importSource('src/control/api.ts');

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const CLI = fromRoot('bin/run.js');
const TICK_MS = 10;

/** Runs a program to its end, and gives its wall time and the end of its output. Another exit code is an error. */
export async function timed(program, args, { input = '', exitCode = 0, ...options } = {}) {
  const began = performance.now();
  const child = spawn(program, args, options);
  const output = keepOutput(child);
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close');
  if (code !== exitCode) throw new Error(`"${args.join(' ')}" exited with ${code}: ${output()}`);
  return { ms: performance.now() - began, output: output() };
}

function keepOutput({ stdout, stderr }) {
  let last = [];
  for (const stream of [stdout, stderr]) stream.on('data', (chunk) => (last = [...last.slice(-3), chunk]));
  return () => last.join('').slice(-2000);
}

/** The median time of `run`, and of the `node -e 0` that follows each round. `run` gives its own time. */
export async function againstBareNode(run, rounds = 7) {
  const own = [];
  const bare = [];
  for (let round = 1; round <= sized(rounds, 1); round++) {
    own.push((await run(round)).ms);
    bare.push((await timed(process.execPath, ['-e', '0'], { env: {} })).ms);
  }
  return { value: median(own), unit: 'ms', baseline: ['bare node', median(bare)] };
}

/** CPU time so far, with that of the children that have ended. */
export function cpuMsOf(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0);
}

export function childrenOf(pid) {
  return execFileSync('ps', ['-o', 'pid=', '--ppid', pid], { encoding: 'utf8' }).match(/\d+/g);
}

/** A Node program that runs until its scope ends. */
class Server {
  constructor(scope, args, options) {
    this.child = spawn(process.execPath, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'] });
    this.output = keepOutput(this.child);
    this.ended = once(this.child, 'exit');
    scope.defer(() => this.child.kill('SIGKILL'));
  }

  until(what, look) {
    return eventually(what, () => {
      if (this.child.exitCode !== null) throw new Error(`It ended before ${what}: ${this.output()}`);
      return look();
    });
  }

  get cpuMs() {
    return cpuMsOf(this.child.pid);
  }

  get peakMb() {
    return /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${this.child.pid}/status`, 'utf8'))[1] / 1024;
  }

  kill() {
    this.child.kill('SIGKILL');
    return this.ended;
  }
}

export async function startRelay(scope, sinkUrl) {
  const relay = new Server(scope, [fromRoot('bench/lib/relay.mjs'), sinkUrl]);
  relay.port = await relay.until('the relay listens', () => Number(relay.output()));
  return relay;
}

class Daemon extends Server {
  /** Calls the control API. */
  async call(method, argument = {}) {
    const { url, token } = this.record;
    const request = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(argument) };
    const { result, error } = await (await fetch(url + pathOf(method), request)).json();
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }
}

/** A project in a scratch folder, with a home folder of its own. */
export class Project {
  #scope;

  constructor(scope, files, env = {}) {
    this.#scope = scope;
    this.dir = scope.folder();
    const PATH = `${join(this.dir, 'bin')}:${process.env.PATH}`;
    this.options = { cwd: this.dir, env: { PATH, HOME: scope.folder(), ORGLOOP_PORT: '0', ...env } };
    this.write(files);
  }

  /** What is not text is written as YAML. */
  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const text = typeof content === 'string' ? content : dump(content, { noRefs: true });
      mkdirSync(dirname(join(this.dir, name)), { recursive: true });
      writeFileSync(join(this.dir, name), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
    }
  }

  run(command, options) {
    return timed(process.execPath, [CLI, ...command.split(' ')], { ...this.options, ...options });
  }

  /** As `run`, on a terminal of 120 columns. */
  async runOnTerminal(command) {
    const began = performance.now();
    const options = { ...this.options, name: 'xterm-256color', cols: 120 };
    const terminal = spawnOnTerminal(process.execPath, [CLI, ...command.split(' ')], options);
    const { exitCode } = await new Promise((resolve) => terminal.onExit(resolve));
    if (exitCode !== 0) throw new Error(`"${command}" exited with ${exitCode}`);
    return { ms: performance.now() - began };
  }

  /** As `run`, with `peakMb`. */
  async weigh(command, options) {
    const args = ['--require', fromRoot('bench/lib/peak.cjs'), CLI, ...command.split(' ')];
    const { ms, output } = await timed(process.execPath, args, { ...this.options, ...options });
    return { ms, peakMb: /^peak (\d+) KB$/m.exec(output)[1] / 1024 };
  }

  git(command, input) {
    const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com'];
    return timed('git', [...identity, ...command.split(' ')], { ...this.options, input });
  }

  /** Runs `orgloop start` in the foreground, and resolves once it serves. */
  async start(flag = '--force') {
    const recordFile = join(this.dir, '.orgloop/daemon.json');
    rmSync(recordFile, { force: true });
    const daemon = new Daemon(this.#scope, [CLI, 'start', flag], this.options);
    await daemon.until('the daemon serves', () => daemon.output());
    daemon.record = JSON.parse(readFileSync(recordFile, 'utf8'));
    daemon.port = Number(new URL(daemon.record.hookUrl).port);
    return daemon;
  }
}
