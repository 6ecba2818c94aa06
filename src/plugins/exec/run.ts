import type { RunReport } from '../../graph/run';
import type { Wake } from '../../sdk/actor';
import type { ProgramResult } from '../../sdk/process/run';
import type { OutputReader } from './presets/preset';

/** A run that has ended, or that could not start. */
export interface Run extends Pick<RunReport, 'resumed' | 'commits' | 'workspace'> {
  wake: Wake;
  command: string;
  cwd: string;
  startedAt: number;
  result: ProgramResult;
  timedOut: boolean;
  /** The agent could not begin, because another run was using its files. */
  wasBusy?: boolean;
  /** What a preset's agent said. */
  output?: OutputReader;
}
