import { schema } from '../../generated/logger-otel';
import { defineLogger } from '../../sdk/logger';
import { protocolOf } from './protocol';

export const otel = defineLogger({
  name: 'otel',
  aliases: ['@orgloop/logger-otel'],
  schema,
  check(config) {
    if (protocolOf(config) === config.protocol) return [];
    const message = 'An endpoint that ends in /v1/logs does not speak gRPC, so http/json is used';
    const help = 'Remove "protocol", or name the collector\'s gRPC address, such as http://localhost:4317.';
    return [{ path: ['protocol'], severity: 'warning', message, help }];
  },
  load: () => import('./otel').then(({ createOtelLogger }) => createOtelLogger),
});
