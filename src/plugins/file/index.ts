import { type FileLoggerConfig, schema } from '../../generated/logger-file';
import { hasReference } from '../../graph/variables';
import { idleKey } from '../../sdk/config/problems';
import { defineLogger } from '../../sdk/logger';

export const fileLogger = defineLogger<FileLoggerConfig>({
  name: 'file',
  aliases: ['@orgloop/logger-file'],
  schema,
  check: ({ rotate, format }) => [
    ...(rotate === undefined
      ? []
      : [idleKey('rotate', 'the defaults of "rotation" apply', 'Rename it to "rotation".')]),
    ...(format === 'jsonl' || hasReference(format) ? [] : [idleKey('format', 'the file is always jsonl')]),
  ],
  load: () => import('./file').then(({ createFileLogger }) => createFileLogger),
});
