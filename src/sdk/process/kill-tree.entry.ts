// What a watchdog runs once its owner has died: see `ProcessTree.tieToThisProcess`.
import { ProcessTree } from './tree';

const tree = new ProcessTree(Number(process.argv[2]));
tree.signal('SIGKILL');
tree.release();
