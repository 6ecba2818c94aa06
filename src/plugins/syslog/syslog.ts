import { existsSync } from 'node:fs';
import { codeOf } from '../../base/errors';
import type { SyslogLoggerConfig } from '../../generated/logger-syslog';
import type { LogEntry } from '../../graph/log-entry';
import type { Logger } from '../../sdk/logger';
import { LogBuffer } from '../../sdk/loggers/log-buffer';
import type { Finding, PluginContext } from '../../sdk/plugin';
import { configuredPath } from '../../sdk/process/paths';
import { MessageFormat } from './message';
import { LineStream, sendDatagrams, sendThroughLogger } from './transports';

export function createSyslogLogger(config: SyslogLoggerConfig, context: PluginContext): Logger {
  const { transport, host, port, app_name } = config;
  const path = configuredPath(config.path, context);
  const format = new MessageFormat(config);
  const stream = new LineStream(transport === 'unix' ? { path } : { host, port });

  async function write(entries: readonly LogEntry[], signal: AbortSignal): Promise<void> {
    const messages = entries.map((entry) => format.rfc5424(entry));
    if (transport === 'udp') return sendDatagrams(host, port, messages);
    try {
      await stream.send(messages, signal);
    } catch (error) {
      // How connecting tells us that the socket takes datagrams.
      if (codeOf(error) !== 'EPROTOTYPE') throw error;
      const lines = entries.map((entry) => format.local(entry));
      await sendThroughLogger({ path, app_name }, lines, { env: context.env(), signal });
    }
  }

  // The local socket may cost a process for each write, so entries gather there for longer.
  const pace = transport === 'unix' ? { flushCount: 1000, flushMs: 500 } : { flushCount: 1, flushMs: 0 };
  const buffer = new LogBuffer({ ...pace, write }, context);
  return {
    log: (entry) => buffer.log(entry),
    probe: async () => (transport === 'unix' ? [probeSocket(path)] : []),
    async close() {
      await buffer.close();
      stream.close();
    },
  };
}

function probeSocket(path: string): Finding {
  if (existsSync(path)) return { category: 'service', status: 'ok', detail: `${path} exists` };
  const fix = 'Start the system logger, or use the udp or tcp transport.';
  return { category: 'service', status: 'warning', detail: `${path} does not exist`, fix };
}
