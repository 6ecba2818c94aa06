/**
 * The part of a config value that says what a source watches. A URL's credentials are left out, so that a new
 * password keeps the cursor.
 */
export function watchedBy(value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/^(https?:\/\/)[^/]*@/i, '$1') : value;
}
