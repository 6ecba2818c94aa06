import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../base/errors';
import { parseDuration } from '../../base/units';
import type { FileLoggerConfig } from '../../generated/logger-file';
import type { Logger } from '../../sdk/logger';
import { LogBuffer } from '../../sdk/loggers/log-buffer';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { configuredPath } from '../../sdk/process/paths';
import { LogFile } from './log-file';

export function createFileLogger(config: FileLoggerConfig, context: PluginContext): Logger {
  const path = configuredPath(config.path, context);
  const file = new LogFile(path, config.rotation, context);
  const buffer = new LogBuffer(
    {
      flushCount: config.buffer.size,
      flushMs: parseDuration(config.buffer.flush_interval),
      write: (entries) => file.append(entries),
    },
    context,
  );
  return {
    log: (entry) => buffer.log(entry),
    probe: async () => [probe(path)],
    async close() {
      await buffer.close();
      await file.tidied();
    },
  };
}

function probe(path: string): Finding {
  let nearest = path;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.W_OK);
    const isFolder = statSync(nearest).isDirectory();
    if (isFolder === (nearest === path)) throw new Error(`${nearest} is ${isFolder ? 'a folder' : 'not a folder'}`);
    return { category: 'dependency', status: 'ok', detail: `${path} can be written` };
  } catch (error) {
    const detail = `${path} cannot be written: ${messageOf(error)}`;
    return { category: 'dependency', status: 'warning', detail, fix: 'Set "path" to a file that you may write.' };
  }
}
