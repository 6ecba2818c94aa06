import type { ConsoleLoggerConfig } from '../../generated/logger-console';
import { LOG_LEVELS, PHASES } from '../../graph/log-entry';
import type { Logger } from '../../sdk/logger';
import { LogBuffer } from '../../sdk/loggers/log-buffer';
import type { PluginContext } from '../../sdk/plugin';
import { lineFormat } from './line';

export function createConsoleLogger(config: ConsoleLoggerConfig, context: PluginContext): Logger {
  const hidden = new Set(LOG_LEVELS.slice(0, LOG_LEVELS.indexOf(config.level)));
  const color = config.color ?? (process.stderr.isTTY === true && !context.env().NO_COLOR);
  const format = lineFormat({ ...config, color });
  const buffer = new LogBuffer(
    {
      flushCount: 1,
      flushMs: 0,
      write: (entries) =>
        new Promise<void>((resolve, reject) => {
          process.stderr.write(entries.map(format).join(''), (error) => (error ? reject(error) : resolve()));
        }),
    },
    context,
  );
  return {
    log(entry) {
      if (!hidden.has(PHASES[entry.phase])) buffer.log(entry);
    },
    close: () => buffer.close(),
  };
}
