import { schema } from '../../generated/transform-script';
import { defineTransform } from '../../sdk/transform';

export const script = defineTransform({
  name: 'script',
  schema,
  external: true,
  load: () => import('./script').then(({ createScript }) => createScript),
});
