// What a pipeline installs orgloop from.
import { basename, dirname } from 'node:path';
import { UserError } from '../../../base/errors';
import { execaSync } from '../../../base/execa';
import type { Host } from '../../host';

const PACKED = [
  'package.json',
  'THIRD_PARTY_NOTICES',
  'bin',
  'dist/lib',
  'dist/prebuilds',
  'dist/sdk',
  'schemas',
  'templates',
];
const MAX_TARBALL_BYTES = 2 ** 28;

/** The pipeline caches what it has installed under this text, so the text must stand for one version. */
export function requirePinned(spec: string): string {
  if (!/^(?:git[+:@]|github:|gitlab:)|\.git$/.test(spec) || spec.includes('#')) return spec;
  throw new UserError(
    'usage',
    '--install-from names a git repository, but no tag or commit',
    'End it with one, as in #v2.0.0.',
  );
}

/** The orgloop that is running, as a tarball that npm installs. It is the only source that is known to exist. */
export function packThisCopy({ installDir, env }: Host): Buffer {
  const paths = PACKED.map((path) => `${basename(installDir)}/${path}`);
  const options = {
    cwd: dirname(installDir),
    env,
    encoding: 'buffer',
    stripFinalNewline: false,
    maxBuffer: MAX_TARBALL_BYTES,
  } as const;
  const { failed, stdout, stderr, originalMessage } = execaSync()('tar', ['-czf', '-', '--', ...paths], options);
  if (!failed) return Buffer.from(stdout);
  const cause = originalMessage || Buffer.from(stderr).toString().trim();
  throw new UserError(
    'no-package',
    `Cannot pack orgloop for the pipeline: ${cause}`,
    'Name its source with --install-from.',
  );
}
