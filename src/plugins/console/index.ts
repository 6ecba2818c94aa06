import { schema } from '../../generated/logger-console';
import { defineLogger } from '../../sdk/logger';

export const consoleLogger = defineLogger({
  name: 'console',
  aliases: ['@orgloop/logger-console'],
  schema,
  load: () => import('./console').then(({ createConsoleLogger }) => createConsoleLogger),
});
