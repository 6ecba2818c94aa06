import type { TokenRecord } from '../control/api';
import { table } from './table';
import { localTime } from './time';
import type { View } from './view';

export const newTokenView: View<TokenRecord & { token: string }> = {
  text: ({ name, role, token }, style) =>
    `${style.bold(token)}\n${style.dim(`That is "${name}", with the role ${role}. It is stored as a hash, and cannot be shown again.`)}`,
};

export const tokenListView: View<TokenRecord[]> = {
  text(tokens, style) {
    if (tokens.length === 0) return 'No tokens. Make one with "orgloop token create NAME".';
    const rows = tokens.map(({ name, role, createdAt }) => [name, role, localTime(createdAt)]);
    return table([['NAME', 'ROLE', 'CREATED'].map(style.bold), ...rows]).join('\n');
  },
};

export const revokedTokenView: View<{ revoked: string }> = {
  text: ({ revoked }) => `Revoked "${revoked}".`,
};
