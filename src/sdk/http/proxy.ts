// `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`. undici's own agent would send loopback requests to the proxy too.
import { BlockList, isIP } from 'node:net';
import { UserError } from '../../base/errors';
import { isLoopback } from '../../base/loopback';
import type { Environment } from '../plugin';

/** The proxy that requests to `url` go through, if any. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const variable = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const address = variable(name);
  const host = bareHost(url);
  if (!address || isLoopback(host) || /^(0\.0\.0\.0|::|::ffff:7f..:.*|.*\.localhost)$/.test(host)) return undefined;
  const port = portOf(url);
  const exceptions =
    variable('NO_PROXY')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (exceptions.some((entry) => covers(entry, host, port))) return undefined;
  const whole = address.includes('://') ? address : `http://${address}`;
  if (/^https?:/i.test(whole) && URL.canParse(whole)) return new URL(whole);
  // The value may hold a password.
  throw new UserError('bad-proxy', `${name} is not an http:// or https:// address`);
}

/** Without the brackets of an IPv6 address. */
export function bareHost({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$/g, '');
}

export function portOf({ port, protocol }: URL): string {
  return port || (protocol === 'https:' ? '443' : '80');
}

function covers(entry: string, host: string, port: string): boolean {
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (isIP(network)) {
    if (isIP(network) !== isIP(host)) return false;
    const range = new BlockList();
    const family = isIP(host) === 4 ? 'ipv4' : 'ipv6';
    range.addSubnet(network, Number(bits), family);
    return range.check(host, family);
  }
  const name = entry.replace(/^\*?\./, '').replace(/[[\]]/g, '');
  return name === '*' || [host, `${host}:${port}`].some((each) => each === name || each.endsWith(`.${name}`));
}
