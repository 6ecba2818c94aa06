import { oneLine } from '../../base/text';
import type { EnvironmentList } from '../../services/project/list-environments';
import { grid, remark } from '../layout/blocks';
import type { View } from '../layout/view';

export const environmentsView: View<EnvironmentList> = {
  report({ environments }) {
    if (environments.length === 0) return [remark('info', 'The project declares no environments.')];
    const rows = environments.map(({ name, description }) => [name, oneLine(description ?? '')]);
    return [grid(rows, { head: ['NAME', 'DESCRIPTION'] })];
  },
};
