import { messageOf } from '../../base/errors';
import { parseJson, stringifyJson } from '../../base/json';
import { LIMITS } from '../../base/limits';
import { oneLine } from '../../base/text';
import type { OrgEvent } from '../../graph/event';
import type { Verdict } from '../../sdk/transform';
import { looksLikeEvent, rewrittenEvent } from '../../sdk/transforms/rewritten-event';
import { type JqAnswer, perEvent } from './jq-program';
import { type JqResult, LONGEST_CALL_MS, mainWorker, slowWorker } from './jq-worker';

const SHARED_CALL_MS = 1000;
/** Far less than jq reads in `SHARED_CALL_MS`, so that a large batch is not taken for a slow program. */
const SHARED_CALL_CHARACTERS = 1024 * 1024;
const QUICK_MS = 50;

const PASS: Verdict = { action: 'pass' };
const RUN_ALONE: Verdict = { action: 'defer', ms: 0, reason: 'jq is slow here, so it will run on each event alone' };

interface SharedCall {
  /** Each event's line. Several routes may ask about the same event. */
  positions: Map<OrgEvent, number>;
  input: string;
  /** A line for each event, or undefined if the call must be repeated one event at a time. */
  lines: Promise<string[] | undefined>;
}

/** One jq program. Events share calls until one misbehaves; from then it is `slow`, and runs them one by one. */
export class JqFilter {
  slow = false;
  readonly #program: string;
  readonly #quoted: string;
  #gathering: SharedCall | undefined;
  #turn: Promise<unknown> = Promise.resolve();
  #quickCalls = 0;
  /** Doubles each time that the program turns slow again, so that it soon stops holding up the others. */
  #quickCallsNeeded = 50;

  constructor(program: string, written: string) {
    this.#program = perEvent(program);
    this.#quoted = oneLine(written, 160);
  }

  apply(event: OrgEvent): Promise<Verdict> {
    if (!this.slow) return this.#runShared(event);
    // Queuing one call at a time makes the slow programs take turns.
    const verdict = this.#turn.then(() => this.#runAlone(event));
    this.#turn = verdict.catch(() => {});
    return verdict;
  }

  async #runShared(event: OrgEvent): Promise<Verdict> {
    if (!this.#gathering || this.#gathering.input.length > SHARED_CALL_CHARACTERS) this.#gathering = this.#gather();
    const call = this.#gathering;
    const position = call.positions.get(event) ?? call.positions.size;
    if (position === call.positions.size) {
      call.input += inputLine(event);
      call.positions.set(event, position);
    }
    const line = (await call.lines)?.[position];
    return line === undefined ? RUN_ALONE : this.#verdict(line, event);
  }

  #gather(): SharedCall {
    const call: SharedCall = {
      positions: new Map(),
      input: '',
      lines: new Promise(process.nextTick).then(async () => {
        if (this.#gathering === call) this.#gathering = undefined;
        const result = await mainWorker.run({ program: this.#program, input: call.input }, SHARED_CALL_MS);
        const lines = linesOf(result);
        if (lines.length === call.positions.size) return lines;
        if (!this.slow) this.#quickCallsNeeded *= 2;
        this.#quickCalls = 0;
        this.slow = true;
        return undefined;
      }),
    };
    return call;
  }

  async #runAlone(event: OrgEvent): Promise<Verdict> {
    const result = await slowWorker.run({ program: this.#program, input: inputLine(event) }, LONGEST_CALL_MS);
    const [line] = linesOf(result);
    const wasQuick = result.failure === undefined && line !== undefined && result.ms < QUICK_MS;
    this.#quickCalls = wasQuick ? this.#quickCalls + 1 : 0;
    if (this.#quickCalls >= this.#quickCallsNeeded) this.slow = false;
    if (result.failure !== undefined) throw this.#failure(result.failure);
    if (line !== undefined) return this.#verdict(line, event);
    throw this.#failure(result.stderr ? `stopped (${oneLine(result.stderr)})` : 'stopped without a result');
  }

  #verdict(line: string, event: OrgEvent): Verdict {
    const answer = this.#reading(() => parseJson(line, LIMITS.jsonDepth + 2) as JqAnswer);
    if (answer === true) return PASS;
    if (!answer) return { action: 'drop', reason: this.#say(answer === false ? 'gave false' : 'gave null or nothing') };
    if ('error' in answer) throw this.#failure(`failed (${oneLine(answer.error)})`);
    const { rewritten } = answer;
    if (!looksLikeEvent(rewritten, event)) return PASS;
    return { action: 'pass', event: this.#reading(() => rewrittenEvent(rewritten, event)) };
  }

  #reading<T>(read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw this.#failure(`gave a malformed event (${messageOf(error)})`);
    }
  }

  #failure(what: string): Error {
    return new Error(this.#say(what));
  }

  #say(what: string): string {
    return `jq ${what}: ${this.#quoted}`;
  }
}

/** Half a character, as in text that a sender cut short, would make jq refuse the whole input. */
function inputLine(event: OrgEvent): string {
  return `${stringifyJson(event).replace(/(\\\\)|\\ud[89a-f]../g, (_all, backslash?: string) => backslash ?? '\ufffd')}\n`;
}

function linesOf(result: JqResult): string[] {
  return result.failure === undefined && result.stdout ? result.stdout.split('\n') : [];
}
