import type { TokenRecord } from '../../control/api';
import { code, grid, remark } from '../layout/blocks';
import { localTime } from '../layout/time';
import type { View } from '../layout/view';

export const newTokenView: View<TokenRecord & { token: string }> = {
  report: ({ name, role, token }, style) => [
    code([style.bold(token)]),
    remark('warning', `That is "${name}", with the role ${role}. It is stored as a hash, and cannot be shown again.`),
  ],
};

export const tokenListView: View<TokenRecord[]> = {
  report(tokens) {
    if (tokens.length === 0) return [remark('info', 'No tokens. Make one with "orgloop token create NAME".')];
    const rows = tokens.map(({ name, role, createdAt }) => [name, role, localTime(createdAt)]);
    return [grid(rows, { head: ['NAME', 'ROLE', 'CREATED'] })];
  },
};

export const revokedTokenView: View<{ revoked: string }> = {
  report: ({ revoked }) => [remark('success', `Revoked "${revoked}".`)],
};
