import { schema } from '../../generated/logger-syslog';
import { hasReference } from '../../graph/variables';
import { defineLogger } from '../../sdk/logger';

export const syslog = defineLogger({
  name: 'syslog',
  aliases: ['@orgloop/logger-syslog'],
  schema,
  check: ({ app_name }) =>
    hasReference(app_name) || /^[!-~]{1,48}$/.test(app_name)
      ? []
      : [{ path: ['app_name'], message: '"app_name" must be 1 to 48 printable ASCII characters, with no space' }],
  load: () => import('./syslog').then(({ createSyslogLogger }) => createSyslogLogger),
});
