import type { Installed } from '../services/service/install';
import type { View } from './view';

const NOTES = {
  docker:
    'A container listens beyond its own loopback, so each source that takes requests needs a secret or "public: true".',
  other: "The service does not see your shell's variables. Keep them in the project's .env.",
};

export const installedView: View<Installed> = {
  folds: true,
  text: ({ platform, files, next }, style) =>
    [
      ...files.map((file) => `${style.green('Wrote')} ${file}`),
      '',
      'Next:',
      ...next.map((command) => `  ${command}`),
      '',
      style.dim(NOTES[platform === 'docker' ? 'docker' : 'other']),
    ].join('\n'),
};
