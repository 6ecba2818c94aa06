/** A quick run only shows that every workload still works. Its figures mean nothing. */
export const QUICK = process.argv.includes('--quick');

export const sized = (full, quick) => (QUICK ? quick : full);
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
export const median = (values) => percentile(values, 0.5);
