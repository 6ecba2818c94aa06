// These are kept by path and not by actor: after an apply, an actor's old and new instances use the same folders.

const lastInLine = new Map<string, Promise<void>>();

export function isLocked(path: string): boolean {
  return lastInLine.has(path);
}

/** Runs `task` once all that asked for `path` earlier have ended. */
export async function withLock<Result>(path: string, task: () => Promise<Result>): Promise<Result> {
  const result = (lastInLine.get(path) ?? Promise.resolve()).then(task);
  const ended = result.then(
    () => {},
    () => {},
  );
  lastInLine.set(path, ended);
  try {
    return await result;
  } finally {
    if (lastInLine.get(path) === ended) lastInLine.delete(path);
  }
}
