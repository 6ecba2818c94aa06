import type { Installed } from '../../services/service/install';
import { code, notice, remark, section } from '../layout/blocks';
import type { View } from '../layout/view';
import { unbroken } from '../layout/wrap';

const NOTES = {
  docker:
    'A container listens beyond its own loopback, so each source that takes requests needs a secret or "public: true".',
  other: "The service does not see your shell's variables. Keep them in the project's .env.",
};

export const installedView: View<Installed> = {
  report: ({ platform, files, next }, style) => [
    notice(
      'success',
      files.map((file) => `${style.green('Wrote')} ${unbroken(file, style)}`),
    ),
    '',
    section('Next:', [code(next)]),
    '',
    remark('info', style.dim(NOTES[platform === 'docker' ? 'docker' : 'other'])),
  ],
};
