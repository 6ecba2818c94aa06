import type { NewToken } from '../../control/api';
import type { Address } from '../../graph/address';
import { matchingAddresses } from '../../graph/address-pattern';
import type { TokenRecord } from '../../graph/token';
import type { Host } from '../host';
import { requireDaemon } from './connect';

export interface CreatedToken extends TokenRecord {
  token: string;
  /** The patterns of its scope that match no node yet. */
  unmatched?: string[];
}

export interface TokenList {
  now: number;
  tokens: TokenRecord[];
}

export async function createToken(host: Host, request: NewToken): Promise<CreatedToken> {
  const daemon = await requireDaemon(host);
  // The token is shown only once, so nothing that could fail is left for after it is made.
  const nodes = request.scope ? (Object.keys((await daemon.state()).graph.nodes) as Address[]) : [];
  const created = await daemon.createToken(request);
  return {
    ...created,
    unmatched: created.scope?.filter((pattern) => matchingAddresses([pattern], nodes).length === 0),
  };
}

export async function listTokens(host: Host): Promise<TokenList> {
  return { now: host.clock.now(), tokens: await (await requireDaemon(host)).tokens() };
}
