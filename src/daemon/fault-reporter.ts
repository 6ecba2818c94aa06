/** Reports on one piece of work that the daemon keeps trying. From `failed` until `clear`, `status` shows a fault. */
export interface FaultReporter {
  /** With `dropped`, what failed is given up, and only later work is tried. */
  failed(error: unknown, outcome?: { dropped: boolean }): void;
  clear(): void;
}
