import { PathQueues } from '../../../base/path-queues';

/** Kept by path and not by actor: after an apply, an actor's old and new instances use the same folders. */
export const folderLocks = new PathQueues();
