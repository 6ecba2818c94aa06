import type { Emission } from '../../graph/event';
import { lifecycleEvent, type SessionReport, toolEvent } from '../../sdk/agents/lifecycle';
import { type Report, readReport } from './report';

interface Names {
  platform: string;
  harness: string;
}

/** The lifecycle event, then one for each use of a tool. */
export function eventsOf(report: Report, { platform, harness }: Names, now: number): Emission[] {
  const { sessionId, lifecycle, cwd, exitStatus, meta, deliveryId } = report;
  const at = new Date(now).toISOString();
  const about: SessionReport = {
    provenance: { platform, author: platform },
    session: {
      id: sessionId,
      adapter: platform,
      harness,
      cwd: cwd || undefined,
      meta,
      ...(lifecycle.phase === 'started' && { started_at: at }),
      ...(lifecycle.outcome && { ended_at: at, exit_status: exitStatus }),
    },
    payload: { working_directory: cwd, exit_status: exitStatus, ...report.facts, meta },
  };
  return [
    { ...lifecycleEvent(lifecycle, about), deliveryId },
    // A turn that ends twice lists its earlier calls again, and the delivery id keeps those from being stored twice.
    ...report.tools.map((tool) => ({ ...toolEvent(tool, about), deliveryId: `tool:${sessionId}:${tool.id}` })),
  ];
}

export function samples(name: string): Emission[] {
  const session = { session_id: '5f0c1d2e-8b1a-4c55-9d37-0a6f3c2b7e41', cwd: '/home/dev/work/billing' };
  const tools = [{ id: 'call_01', name: 'Bash', input: { command: 'npm test' } }];
  return [
    { hook_event_name: 'Stop', turn_id: 't-1', last_assistant_message: 'The tests pass now.', tools },
    { hook_type: 'start' },
    { exit_status: 1 },
    { hook_event_name: 'SessionEnd', reason: 'prompt_input_exit' },
  ]
    .flatMap((body) => readReport({ ...session, ...body }, 'report-1') ?? [])
    .flatMap((report) => eventsOf(report, { platform: name, harness: name }, Date.UTC(2030, 0, 7, 9)));
}
