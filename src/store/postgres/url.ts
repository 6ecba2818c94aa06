// The store's URL, read as libpq reads it.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../base/errors';

/** For each of libpq's modes, the modes of the driver to try in turn. The driver itself never falls back. */
const MODES = new Map([
  ['disable', ['disable']],
  ['allow', ['disable', 'require']],
  ['prefer', ['require', 'disable']],
  ['require', ['require']],
  ['verify-ca', ['verify-ca']],
  ['verify-full', ['verify-full']],
]);

/** Names the database without its credentials. */
export function describeUrl(url: string): string {
  if (/^postgres(ql)?:\/\//.test(url) && URL.canParse(url)) {
    const { host, pathname } = new URL(url);
    // With an unescaped "/" in it, a password would be read as a port and a path.
    if (!pathname.includes('@')) return `postgres://${host}${pathname}`;
  }
  throw new UserError(
    'bad-setting',
    "The store's address is not a PostgreSQL URL",
    'Write it as postgres://user:password@host:5432/database, with characters such as / # ? in the password percent-encoded.',
  );
}

/** The URLs to give the driver, in the order in which `sslmode` has them tried. */
export function urlsToTry(url: string, env: NodeJS.ProcessEnv = process.env): string[] {
  const address = new URL(url);
  const query = address.searchParams;
  let authority = query.get('sslrootcert') ?? env.PGSSLROOTCERT;
  const mode = query.get('sslmode') || env.PGSSLMODE || impliedMode(query, authority);
  const modes = MODES.get(mode);
  if (!modes) {
    const help = `Choose one of ${[...MODES.keys()].join(', ')}.`;
    throw new UserError('bad-setting', `The store's sslmode is "${mode}", which PostgreSQL does not have`, help);
  }
  if (mode === 'verify-ca' || mode === 'require') authority ??= ownAuthority(mode);
  if (authority === 'system') {
    if (mode !== 'verify-full') throw new UserError('bad-setting', 'sslrootcert=system needs sslmode=verify-full');
    authority = undefined;
  }

  query.delete('ssl');
  if (authority) query.set('sslrootcert', authority);
  else query.delete('sslrootcert');
  query.set('uselibpqcompat', 'true');
  const isUnixSocket = /^(\/|%2f)/i.test(query.get('host') || address.hostname || env.PGHOST || '');
  return (isUnixSocket ? ['disable'] : modes).map((each) => {
    query.set('sslmode', each);
    return address.href;
  });
}

/** A URL that speaks of TLS without an `sslmode` has asked for more than libpq's default, which may not encrypt. */
function impliedMode(query: URLSearchParams, authority: string | undefined): string {
  // `ssl` is the driver's own setting.
  const ssl = query.get('ssl');
  if (ssl === 'no-verify') return 'require';
  const namesTls = ['sslrootcert', 'sslcert', 'sslkey'].some((key) => query.has(key)) || authority === 'system';
  return namesTls || (ssl && ssl !== '0' && ssl !== 'false') ? 'verify-full' : 'prefer';
}

/** The file in which libpq looks for an authority. `require` checks the certificate only if there is one. */
function ownAuthority(mode: 'require' | 'verify-ca'): string | undefined {
  const file = join(homedir(), '.postgresql', 'root.crt');
  if (existsSync(file)) return file;
  if (mode === 'require') return undefined;
  throw new UserError(
    'bad-setting',
    'sslmode=verify-ca needs the certificate of an authority',
    `Name its file with sslrootcert in the URL, or put it in ${file}.`,
  );
}
