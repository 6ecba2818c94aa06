import type { LogEntry } from '../graph/log-entry';
import type { AnyConfig, Definition, Instance } from './plugin';

export interface LoggerDefinition<Config = AnyConfig> extends Definition<Config, Logger> {
  role: 'logger';
}

export interface Logger extends Instance {
  /** Called several times per event, so it only buffers, and bounds its buffer. `close` writes what is left. */
  log(entry: LogEntry): void;
}

export function defineLogger<Config>(definition: Omit<LoggerDefinition<Config>, 'role'>): LoggerDefinition<Config> {
  return { role: 'logger', ...definition };
}
