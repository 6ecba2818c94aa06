/** Work that the daemon keeps trying. From a failure until it next succeeds or is given up, it is a fault. */
export interface FaultReporter {
  failed(error: unknown): void;
  clear(): void;
}
