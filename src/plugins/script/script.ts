import { setMaxListeners } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { messageOf, UserError } from '../../base/errors';
import { parseJson, stringifyJson } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { oneLine } from '../../base/text';
import type { ScriptConfig } from '../../generated/transform-script';
import type { OrgEvent } from '../../graph/event';
import type { AppliedProgram } from '../../sdk/plugin';
import { appliedCopy, appliedFile } from '../../sdk/process/applied-program';
import { probeProgram } from '../../sdk/process/outside-tool';
import { type ProgramResult, runProgram } from '../../sdk/process/run';
import type { Transform, TransformContext, TransformSetup, Verdict } from '../../sdk/transform';
import { looksLikeEvent, rewrittenEvent } from '../../sdk/transforms/rewritten-event';
import { Slots } from './slots';

const DROP = 78;
/** What Node prints after an error's message, which would push that message out of the reason. */
const NODE_TRACE = /^(?: +at .*|Node\.js v.*)\n?/gm;
const TRIES_OF_OWN_FILE = 2;
const MB = 1024 * 1024;

export function createScript(config: ScriptConfig, setup: TransformSetup): Transform {
  const script = setup.program;
  if (!script) throw new UserError('no-script', 'A script transform needs "script", the path of its file');
  const slots = new Slots();
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);

  function run(command: string, event: OrgEvent, { route, actor }: TransformContext): Promise<ProgramResult> {
    const input = Buffer.from(stringifyJson(event));
    // No clock is passed: a script that hangs must also be stopped while a route test simulates time.
    return runProgram({
      command,
      input,
      cwd: setup.projectDir,
      env: {
        ...setup.env(),
        ORGLOOP_SOURCE: event.source,
        ORGLOOP_TARGET: actor,
        ORGLOOP_EVENT_TYPE: event.type,
        ORGLOOP_EVENT_ID: event.id,
        ORGLOOP_ROUTE: route,
      },
      timeoutMs: config.timeout_ms,
      signal: closing.signal,
      // Room for any event to come back indented.
      maxOutputBytes: (10 + Math.floor((3 * input.length) / MB)) * MB,
      graceMs: 500,
      endLeftovers: true,
    });
  }

  return {
    apply: async (event, context) =>
      verdictOf(
        await slots.run(() => withFile(script, setup, (file) => run(file, event, context))),
        event,
        script.path,
      ),
    probe: async () => [probeProgram(interpreterOf(script.content), setup.env(), setup.projectDir)],
    close: () => closing.abort(),
  };
}

/** A file that is being saved is empty for a moment, and an empty script drops its event. Such a run is made again. */
async function withFile(
  script: AppliedProgram,
  setup: TransformSetup,
  run: (file: string) => Promise<ProgramResult>,
): Promise<ProgramResult> {
  const own = resolve(setup.projectDir, script.path);
  for (let tries = 0; tries < TRIES_OF_OWN_FILE; tries++) {
    const version = versionOf(own);
    const file = appliedFile(script, setup, true);
    const result = await run(file);
    if (file !== own || versionOf(own) === version) return result;
  }
  return run(appliedCopy(script, setup, true));
}

function versionOf(file: string): string | undefined {
  const stats = existsSync(file) ? statSync(file, { throwIfNoEntry: false }) : undefined;
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

/** The program that the script's first line asks for. */
function interpreterOf(content: string): string {
  const [program = '', ...rest] = (/^#!(.*)/.exec(content)?.[1] ?? '').trim().split(/\s+/);
  return (program.endsWith('/env') && rest.find((word) => !/^-|=/.test(word))) || program;
}

function verdictOf(result: ProgramResult, event: OrgEvent, name: string): Verdict {
  // Not an error, which by default would pass an event that the script never judged.
  if (result.ending === 'aborted') return { action: 'defer', ms: 0, reason: `${name} ${result.summary}` };
  const complaint = result.stderr.slice(-10_000).replace(NODE_TRACE, '').trim();
  const said = complaint ? `: ${oneLine(complaint.slice(-300))}` : '';
  const exitCode = result.ending === 'exited' ? result.exitCode : undefined;
  if (exitCode === DROP) return { action: 'drop', reason: `${name} ${result.summary}${said}` };
  if (exitCode === 1)
    throw new Error(`${name} exited with 1, which is an error (exit ${DROP} to drop an event)${said}`);
  if (!result.ok) throw new Error(`${name} ${result.summary}${said}`);
  if (!result.stdout.trim()) return { action: 'drop', reason: `${name} printed nothing${said}` };
  try {
    const output = parseJson(result.stdout, LIMITS.jsonDepth + 1);
    if (!looksLikeEvent(output, event)) throw new Error('it is not a JSON object with a payload');
    return { action: 'pass', event: rewrittenEvent(output, event) };
  } catch (error) {
    // The parser's own message would copy part of the payload into the logs.
    const why = error instanceof SyntaxError ? 'it is not one JSON value (print notes on stderr)' : messageOf(error);
    throw new Error(`${name} printed something that is not an event: ${why}`);
  }
}
