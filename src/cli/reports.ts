// The reports that a run's agent can ask the daemon for, in the words of the commands.
import type { Reports } from '../daemon/runs/tools';
import { explainEvent } from '../services/events/why';
import { projectStatus } from '../services/health/status';
import type { Host } from '../services/host';
import { noEventError, whyView } from '../views/events/why';
import { statusView } from '../views/health/status';
import { plainText } from '../views/layout/plain';
import { type ReportView, styleFor } from '../views/layout/view';

export function reportsOf(given: Host): Reports {
  // They are about this daemon, even if the project's `.env` names another for the commands.
  const host = { ...given, env: { ...given.env, ORGLOOP_URL: '' } };
  return {
    status: async () => textOf(await projectStatus(host), statusView),
    async why(query) {
      const explanation = await explainEvent(host, query, { readsYaml: false });
      if (!('record' in explanation)) throw noEventError(explanation);
      return textOf(explanation, whyView);
    },
  };
}

function textOf<Result>(result: Result, view: ReportView<Result>): string {
  const style = styleFor(false);
  return plainText(view.report(result, style), style);
}
