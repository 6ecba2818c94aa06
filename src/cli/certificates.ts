// Node reads NODE_EXTRA_CA_CERTS only as it starts, so a value in `.env` takes a second process.
import { resolve } from 'node:path';
import { UserError } from '../base/errors';
import { execa } from '../base/execa';
import { Variables } from '../control/environment';
import type { Host } from '../services/host';
import { findPlace } from '../services/project/place';

const NAME = 'NODE_EXTRA_CA_CERTS';

/** The file of certificate authorities that the project names and this process was started without. */
export function unloadedCertificates(host: Host): string | undefined {
  if (host.env[NAME] !== undefined) return undefined;
  try {
    const place = findPlace(host);
    const file = new Variables(host.env, place).lookup(NAME);
    return file ? resolve(place.dir, file) : undefined;
  } catch (error) {
    // A command that needs the project or its `.env` reports this itself.
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** Runs this very command line again, trusting the authorities in `file`, and gives its exit code. */
export async function runAgainWithCertificates(host: Host, file: string): Promise<number> {
  const child = execa()(process.execPath, process.argv.slice(1), {
    env: { ...host.env, [NAME]: file },
    stdio: 'inherit',
  });
  process.on('SIGTERM', () => child.kill('SIGTERM'));
  // A terminal sends Ctrl-C to both processes, and a daemon takes a second one to mean "end at once".
  process.on('SIGINT', () => process.stdin.isTTY || child.kill('SIGINT'));
  return (await child).exitCode ?? 1;
}
