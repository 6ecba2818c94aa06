// `yoga-layout` without its top-level await, which a script with a code cache cannot have.
import { loadYoga, type Yoga } from 'yoga-layout/load';

let yoga: Yoga;

/** Nothing can be drawn before this. */
export const ready: Promise<void> = loadYoga().then((loaded) => {
  yoga = loaded;
});

export { yoga as default };
