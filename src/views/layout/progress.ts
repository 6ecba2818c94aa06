const WIDTH = 24;

/** Takes the cursor back, and wipes the line. */
export const CLEAR_LINE = '\r\u001b[K';

/** Drawn over the line that the cursor is on. `share` is from 0 to 1. */
export function progressBar(label: string, share: number): string {
  const done = Math.round(Math.min(share, 1) * WIDTH);
  return `${CLEAR_LINE}${label} ${'█'.repeat(done)}${'░'.repeat(WIDTH - done)} ${Math.floor(Math.min(share, 1) * 100)}%`;
}
