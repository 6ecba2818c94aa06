/** What the value of a source's cursor key says is being watched. Another password in a URL is the same thing still. */
export function watchedBy(value: unknown): unknown {
  return typeof value === 'string' ? value.replace(/^(https?:\/\/)[^/]*@/i, '$1') : value;
}
