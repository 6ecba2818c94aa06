import type { View } from '../layout/view';

export const versionView: View<{ orgloop: string; node: string; platform: string }> = {
  text: ({ orgloop, node, platform }) => `orgloop ${orgloop} (Node ${node}, ${platform})`,
};
