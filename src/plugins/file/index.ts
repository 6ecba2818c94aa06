import { schema } from '../../generated/logger-file';
import { defineLogger } from '../../sdk/logger';

export const fileLogger = defineLogger({
  name: 'file',
  aliases: ['@orgloop/logger-file'],
  schema,
  load: () => import('./file').then(({ createFileLogger }) => createFileLogger),
});
