import { type SyslogLoggerConfig, schema } from '../../generated/logger-syslog';
import { hasReference } from '../../graph/variables';
import { idleKey } from '../../sdk/config/problems';
import type { Problem } from '../../sdk/schema';

export function check(config: SyslogLoggerConfig): Problem[] {
  const { app_name, transport } = config;
  const unused = transport === 'unix' ? (['host', 'port'] as const) : (['path'] as const);
  const problems = unused
    .filter((key) => !hasReference(transport) && config[key] !== schema.json.properties?.[key]?.default)
    .map((key) => idleKey(key, `the transport is ${transport}`, 'Change "transport", or remove it.'));
  if (!hasReference(app_name) && !/^[!-~]{1,48}$/.test(app_name)) {
    problems.push({
      path: ['app_name'],
      message: '"app_name" must be 1 to 48 printable ASCII characters, with no space',
    });
  }
  return problems;
}
