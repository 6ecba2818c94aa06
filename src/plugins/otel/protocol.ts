import type { OtelLoggerConfig } from '../../generated/logger-otel';

/** OrgLoop 0.7.9 sent JSON whatever the protocol, so its projects may pair `grpc` with an HTTP endpoint. */
export function protocolOf({ protocol, endpoint }: OtelLoggerConfig): OtelLoggerConfig['protocol'] {
  return protocol === 'grpc' && endpoint?.endsWith('/v1/logs') ? 'http/json' : protocol;
}
