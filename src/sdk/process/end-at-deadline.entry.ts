// The watchdog that `deadline.ts` starts.
import { createInterface } from 'node:readline';
import { machineTime } from '../../base/clock';
import type { Deadline } from './deadline';
import { killTree } from './tree';

let timer: NodeJS.Timeout | undefined;

createInterface({ input: process.stdin }).on('line', (line) => {
  const { at, roots }: Deadline = JSON.parse(line);
  clearTimeout(timer);
  timer = setTimeout(() => roots.forEach(killTree), Math.max(0, at - machineTime())).unref();
});
