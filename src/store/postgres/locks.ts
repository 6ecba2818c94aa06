/** Keys of advisory locks. The first number is "orgl" in ASCII. */
export const LOCKS = { migration: '1869768556, 1', turn: '1869768556, 2', keyOrder: '1869768556, 3' };
/** The SQLSTATE that `fence` raises. */
export const LEASE_LOST = 'OL001';
