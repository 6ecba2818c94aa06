import { existsSync, readFileSync } from 'node:fs';
import { UserError } from '../../base/errors';
import { execaSync } from '../../base/execa';
import { type StopOptions, stopDaemon } from '../daemon/stop';
import type { Host } from '../host';
import { findEnvironment } from '../project/environments';
import { defaultManager, defaultServiceName, isUnitOf, launchdLabel, unitPath } from './units';

export const SERVICE_ACTIONS = ['start', 'stop', 'status', 'logs'] as const;
type Action = (typeof SERVICE_ACTIONS)[number];

/** Runs the service manager's own command, on this terminal, and gives its exit code. */
export async function manageService(
  host: Host,
  action: Action,
  onProgress: StopOptions['onProgress'],
  name = defaultServiceName(host),
): Promise<number> {
  const place = findEnvironment(host);
  const managers = [defaultManager(), 'systemd', 'launchd'] as const;
  const manager = managers.find((each) => existsSync(unitPath(each, name, host.env)));
  if (!manager)
    throw new UserError('no-service', `No service named ${name} is installed`, 'Run "orgloop install-service".');
  const path = unitPath(manager, name, host.env);
  // Every project's service has the same name by default, and stopping or reporting on another's would mislead.
  if (place.manifest && !isUnitOf(readFileSync(path, 'utf8'), place.dir)) {
    const help = 'Give this one its own with "orgloop install-service --name NAME", and pass the same --name here.';
    throw new UserError('other-project', `The service ${name} runs another project: see ${path}`, help);
  }
  const systemctl = (...words: string[]): string[] => ['systemctl', '--user', ...words];
  const commands: Record<Action, string[][]> =
    manager === 'systemd'
      ? {
          start: [systemctl('daemon-reload'), systemctl('enable', name), systemctl('restart', name)],
          stop: [systemctl('stop', name)],
          status: [systemctl('status', '--no-pager', name)],
          logs: [
            [
              'journalctl',
              '--no-pager',
              '--user-unit',
              name,
              '--lines',
              '100',
              ...(process.stdout.isTTY ? ['--follow'] : []),
            ],
          ],
        }
      : {
          start: [
            ['launchctl', 'load', '-w', path],
            ['launchctl', 'start', launchdLabel(name)],
          ],
          stop: [['launchctl', 'unload', path]],
          status: [['launchctl', 'list', launchdLabel(name)]],
          logs: [['tail', '-n', '100', ...(process.stdout.isTTY ? ['-f'] : []), place.state.daemonLog]],
        };

  for (const [index, [program = '', ...args]] of commands[action].entries()) {
    // A daemon that `apply` started holds the state folder. It makes way last, once the manager is known to work.
    if (action === 'start' && index === commands.start.length - 1)
      await stopDaemon({ ...host, env: { ...host.env, ORGLOOP_URL: '' } }, { onProgress });
    const { exitCode, originalMessage } = execaSync()(program, args, { stdio: 'inherit', env: host.env });
    if (originalMessage) throw new UserError('no-service-manager', `Cannot run ${program}: ${originalMessage}`);
    if (exitCode !== 0) return exitCode ?? 1;
  }
  return 0;
}
