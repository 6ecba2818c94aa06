// What a watchdog runs once its owner has died: see `ProcessTree.tieToThisProcess`.
import { killTree } from './tree';

killTree(Number(process.argv[2]));
