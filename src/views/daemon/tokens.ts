import type { CreatedToken, TokenList } from '../../services/daemon/tokens';
import { code, grid, remark } from '../layout/blocks';
import { localTime, relative } from '../layout/time';
import type { View } from '../layout/view';

export const newTokenView: View<CreatedToken> = {
  report({ name, role, token, scope, expiresAt, unmatched = [] }, style) {
    const within = scope ? ` for ${scope.join(', ')}` : '';
    const until = expiresAt === undefined ? '' : `, until ${localTime(expiresAt)}`;
    return [
      code([style.bold(token)]),
      remark(
        'warning',
        `That is "${name}", with the role ${role}${within}${until}. It is stored as a hash, and cannot be shown again.`,
      ),
      ...unmatched.map((pattern) => remark('warning', `No applied node matches ${pattern}.`)),
    ];
  },
};

export const tokenListView: View<TokenList> = {
  report({ tokens, now }, style) {
    if (tokens.length === 0) return [remark('info', 'No tokens. Make one with "orgloop token create NAME".')];
    const expiry = (at: number): string => (at <= now ? style.red('expired') : relative(at, now));
    const rows = tokens.map(({ name, role, scope, createdAt, expiresAt, lastUsedAt }) => [
      name,
      role,
      localTime(createdAt),
      expiresAt === undefined ? 'never' : expiry(expiresAt),
      lastUsedAt === undefined ? '-' : relative(lastUsedAt, now),
      scope?.join(', ') ?? 'all',
    ]);
    return [grid(rows, { head: ['NAME', 'ROLE', 'CREATED', 'EXPIRES', 'LAST USE', 'SCOPE'] })];
  },
  json: ({ tokens }) => tokens,
};

export const revokedTokenView: View<{ revoked: string }> = {
  report: ({ revoked }) => [remark('success', `Revoked "${revoked}".`)],
};
