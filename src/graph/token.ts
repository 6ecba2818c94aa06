/** Each may do all that those before it may. */
export const TOKEN_ROLES = ['read', 'operate', 'apply'] as const;
export type TokenRole = (typeof TOKEN_ROLES)[number];

/** A named token of the control API, without its value. */
export interface TokenRecord {
  name: string;
  role: TokenRole;
  /** Address patterns. It may change only the nodes that match one of them. */
  scope?: string[];
  createdAt: number;
  expiresAt?: number;
  /** To within a minute. */
  lastUsedAt?: number;
}
