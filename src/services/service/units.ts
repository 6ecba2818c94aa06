// The files that make systemd or launchd keep a daemon running.
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../sdk/plugin';

/**
 * How long a service manager lets the daemon take to stop. The daemon waits for its runs, which it ends at their
 * actors' timeouts, so this only has to be longer than any of those.
 */
export const STOP_ALLOWANCE_HOURS = 24;

export type Manager = 'systemd' | 'launchd';

export interface Unit {
  name: string;
  command: string[];
  projectDir: string;
  logFile: string;
  env: Record<string, string>;
}

export function defaultManager(): Manager {
  return process.platform === 'darwin' ? 'launchd' : 'systemd';
}

export function launchdLabel(name: string): string {
  return name === 'orgloop' ? 'com.orgloop.daemon' : `com.orgloop.${name}`;
}

export function unitPath(manager: Manager, name: string, env: Environment): string {
  const home = env.HOME || homedir();
  if (manager === 'launchd') return join(home, 'Library/LaunchAgents', `${launchdLabel(name)}.plist`);
  return join(env.XDG_CONFIG_HOME || join(home, '.config'), 'systemd/user', `${name}.service`);
}

const literal = (text: string): string => text.replaceAll('%', '%%');
const text = (value: string): string => `<string>${value.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</string>`;

export function isUnitOf(unit: string, projectDir: string): boolean {
  return unit.includes(`\nWorkingDirectory=${literal(projectDir)}\n`) || unit.includes(text(projectDir));
}

export function systemdUnit({ command, projectDir, env }: Unit): string {
  const quoted = (text: string): string => literal(JSON.stringify(text));
  return `[Unit]
Description=orgloop daemon for ${literal(projectDir)}
# Never give up: by default systemd does, after five quick failures.
StartLimitIntervalSec=0

[Service]
WorkingDirectory=${literal(projectDir)}
ExecStart=${command.map((word) => quoted(word).replaceAll('$', '$$$$')).join(' ')}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
Restart=on-failure
RestartSec=2
# Only the daemon is told to stop. It waits for its runs, each of which has its actor's timeout.
KillMode=mixed
TimeoutStopSec=${STOP_ALLOWANCE_HOURS}h

[Install]
WantedBy=default.target
`;
}

export function launchdUnit({ name, command, projectDir, logFile, env }: Unit): string {
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${text(launchdLabel(name))}
  <key>ProgramArguments</key>
  <array>
${command.map((word) => `    ${text(word)}`).join('\n')}
  </array>
  <key>WorkingDirectory</key>${text(projectDir)}
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([key, value]) => `    <key>${key}</key>${text(value)}`)
  .join('\n')}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ExitTimeOut</key><integer>${STOP_ALLOWANCE_HOURS * 3600}</integer>
  <key>StandardOutPath</key>${text(logFile)}
  <key>StandardErrorPath</key>${text(logFile)}
</dict>
</plist>
`;
}

export function defaultServiceName({ environment }: { environment?: string }): string {
  return environment === undefined ? 'orgloop' : `orgloop-${environment}`;
}
