import { UserError } from '../../base/errors';
import { oneLine } from '../../base/text';
import { LONGEST_CALL_MS, mainWorker } from './jq-worker';

/** The line that `perEvent` prints. `null` stands for no output as well; `rewritten` is a lone, changed map. */
export type JqAnswer = boolean | null | { rewritten: unknown } | { error: string };

/**
 * Makes a program print exactly one line for each input, so that many events can share a call, which costs twenty
 * times what an event does. It cannot read the call's other events, and an error on one event affects no other.
 */
export function perEvent(program: string): string {
  return `def input: error("No more inputs"); def inputs: empty; def input_line_number: 1;
def orgloop_filter: ${program}

;
. as $event
| try (
    reduce orgloop_filter as $output ([0, null]; [.[0] + 1, $output])
    | . as [$count, $last]
    | if $count == 1 and ($last | type) == "object" and $last.id and $last != $event then {rewritten: $last}
      elif $last then true
      else $last end
  ) catch {error: (tostring | .[:300])}`;
}

const compileErrors = new Map<string, Promise<string | undefined>>();

/** Compiles the program. With no input, none of it runs. */
export async function requireValidJq(program: string): Promise<void> {
  // A module with many instances repeats one program; a daemon that lives long sees many.
  if (compileErrors.size > 1000) compileErrors.clear();
  if (!compileErrors.has(program)) compileErrors.set(program, compileError(program));
  const message = await compileErrors.get(program);
  if (message === undefined) return;
  const help = /[“”‘’']/.test(program) ? 'Text in jq takes straight double quotes, as in "bug".' : undefined;
  throw new UserError('bad-jq', `The jq program is not valid: ${message}`, help);
}

async function compileError(program: string): Promise<string | undefined> {
  // Alone first, so that positions are the author's; then as it will run, which rules out module directives.
  for (const text of [program, perEvent(program)]) {
    const result = await mainWorker.run({ program: text, input: '' }, LONGEST_CALL_MS);
    if (result.failure !== undefined) return `compiling it ${result.failure}`;
    if (result.exitCode === 0) continue;
    const [first = ''] = result.stderr.split('\n');
    return oneLine(first.replace(/^jq: error: /, '').replace(/ at <top-level>, (.*):$/, ' ($1)'));
  }
  return undefined;
}
