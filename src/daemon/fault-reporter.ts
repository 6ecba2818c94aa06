/** Reports on one piece of work that the daemon keeps trying. From `failed` until `clear`, `status` shows a fault. */
export interface FaultReporter {
  failed(error: unknown): void;
  clear(): void;
}
