import { oneLine } from '../../base/text';
import type { Plan } from '../../plan/plan';
import type { ApplyProgress } from '../../services/apply/progress';
import type { Task } from '../screens/progress';

const DONE = { add: 'added', change: 'changed', move: 'moved', remove: 'removed' } as const;

export const STAGE_NOTES = {
  preparing: 'nothing changes until every node is ready',
  live: 'all went live together',
  refused: 'refused, so nothing changed',
  unknown: 'the daemon stopped answering',
} satisfies Record<ApplyProgress['stage'], string>;

/** A task for each node of the plan, and for any other that holds the apply up. None is done before all are live. */
export function applyTasks({ changes, settings }: Plan, progress: ApplyProgress): Task[] {
  const actions = new Map<string, keyof typeof DONE>(changes.map(({ address, action }) => [address, action]));
  if (settings.length > 0) actions.set('settings', 'change');
  const faulty = new Set(progress.stage === 'refused' ? progress.faults.map(({ address }) => address) : []);
  const ready = new Set<string>(progress.stage === 'preparing' ? progress.ready : []);
  const current = progress.stage === 'preparing' && progress.current;
  const standing = (address: string): Omit<Task, 'title'> => {
    if (progress.stage === 'live') return { state: 'ok', note: DONE[actions.get(address) ?? 'change'] };
    if (progress.stage === 'unknown') return { state: 'warning', note: 'not known: see "orgloop history"' };
    if (progress.stage === 'refused')
      return faulty.has(address) ? { state: 'error', note: 'cannot run' } : { state: 'waiting', note: 'not applied' };
    if (ready.has(address)) return { state: 'waiting', note: 'ready' };
    if (address === current) return { state: 'running', note: 'preparing' };
    return { state: current ? 'waiting' : 'running' };
  };
  const addresses = new Set([...actions.keys(), ...faulty, ...(current && !ready.has(current) ? [current] : [])]);
  return [...addresses].map((address) => ({ title: oneLine(address), ...standing(address) }));
}
