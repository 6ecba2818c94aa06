import * as Flags from '@oclif/core/flags';
import { keepHeapSmall } from '../base/heap';
import { visible } from '../base/text';
import { type StartOptions, serveLaunched, startProject } from '../services/daemon/start';
import { foregroundView, startedView } from '../views/apply/apply';
import { messageFlag } from './flags';
import { StoppingCommand } from './stopping';

export default class StartCommand extends StoppingCommand {
  static override summary = 'Apply the project and run the daemon in the foreground';
  static override description = 'If a daemon is running already, applies the project to it and returns.';
  static override examples = ['orgloop start', 'orgloop start --resume', 'orgloop start --daemon --supervised'];
  static override flags = {
    resume: Flags.boolean({ summary: 'Run the last applied revision, without reading the YAML' }),
    daemon: Flags.boolean({ summary: 'Run in the background' }),
    supervised: Flags.boolean({ summary: 'Start the daemon again if it crashes' }),
    force: Flags.boolean({ summary: "Skip doctor's checks, but never the compiler's" }),
    launched: Flags.boolean({ hidden: true }),
    message: messageFlag,
  };

  /** Ink is not loaded ahead, since it would stay in the daemon's memory. */
  protected override readonly expectsScreens = false;

  async run(): Promise<void> {
    const { flags } = await this.parse(StartCommand);
    const tell = (news: string): void => void process.stderr.write(`${visible(news)}\n`);
    const options = {
      resume: flags.resume,
      supervised: flags.supervised,
      background: flags.daemon,
      force: flags.force,
      tell,
      onStopProgress: this.showProgress,
    };
    const { stopped } = flags.launched ? { stopped: serveLaunched(this.host, options) } : await this.#start(options);
    if (!stopped) return;
    keepHeapSmall();
    await stopped;
    // The line break keeps the shell's prompt off the line of the ^C.
    const lastLine = this.onTerminal && !flags.launched ? '\nStopped.\n' : '';
    // A third party's plugin may have left a timer or a socket open.
    process.stdout.write(lastLine, () => process.exit(0));
  }

  /** Apart from `run`, so that the plan is not kept in memory for as long as the daemon runs. */
  async #start(options: StartOptions): Promise<{ stopped?: Promise<void> }> {
    const { started, stopped } = await startProject(this.host, options);
    await this.show(started, stopped ? foregroundView : startedView);
    return { stopped };
  }
}
