import { schema } from '../../generated/logger-syslog';
import { defineLogger } from '../../sdk/logger';
import { check } from './check';

export const syslog = defineLogger({
  name: 'syslog',
  aliases: ['@orgloop/logger-syslog'],
  schema,
  check,
  load: () => import('./syslog').then(({ createSyslogLogger }) => createSyslogLogger),
});
