import { sleep } from '../../base/clock';
import { codeOf, messageOf } from '../../base/errors';
import type { Host, LocalDaemon } from '../host';
import { findPlace } from '../project/place';
import { type Launched, launch } from './launch';

/** The pause before a restart doubles while the daemon keeps failing, and is short again once one has run a while. */
const PAUSE = { firstMs: 1000, longestMs: 30_000, steadyAfterMs: 60_000 };

/** Runs the daemon as a child, and resumes it whenever it crashes, until it stops cleanly or `stop` is called. */
export async function supervise(host: Host, resume: boolean, tell: (news: string) => void): Promise<LocalDaemon> {
  const { clock } = host;
  const { state } = findPlace(host);
  const stopping = new AbortController();
  const start = (resume: boolean): Promise<Launched> => launch(host, { resume, supervised: false, detached: false });
  let current = await start(resume);

  async function watch(): Promise<void> {
    let pauseMs = PAUSE.firstMs;
    const pause = async (why: string): Promise<void> => {
      tell(`${why}. Starting it again in ${pauseMs / 1000}s.`);
      await sleep(clock, pauseMs, stopping.signal);
      pauseMs = Math.min(pauseMs * 2, PAUSE.longestMs);
    };
    for (;;) {
      const startedAt = clock.now();
      const end = await current.ended;
      if (end === 0 || stopping.signal.aborted) return;
      if (clock.now() - startedAt > PAUSE.steadyAfterMs) pauseMs = PAUSE.firstMs;
      await pause(`The daemon ended (${end})`);
      for (const crashed = current; current === crashed; ) {
        if (stopping.signal.aborted) return;
        // A crash leaves the record behind. `stop` removes it, and another daemon replaces it.
        if (state.readDaemon()?.pid !== crashed.child.pid) return tell('It was stopped or replaced meanwhile.');
        try {
          current = await start(true);
        } catch (error) {
          if (codeOf(error) === 'already-running') return tell('Another daemon has taken its place.');
          await pause(`The daemon did not start: ${messageOf(error)}`);
        }
      }
      if (stopping.signal.aborted) current.child.kill('SIGTERM');
    }
  }

  return {
    api: current.api,
    stopped: watch(),
    stop({ now }) {
      stopping.abort();
      current.child.kill('SIGTERM');
      // A daemon that does not answer has stopped already.
      if (now) current.api.stop({ now }).catch(() => {});
    },
  };
}
