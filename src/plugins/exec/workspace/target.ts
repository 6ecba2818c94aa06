// Decides what a wake's workspace checks out.
import { objectOf, textOf } from '../../../base/json';
import { parseTemplate, renderTemplate } from '../../../base/template';
import type { OrgEvent } from '../../../graph/event';
import type { Wake } from '../../../sdk/actor';

export interface Target {
  /** The branch that is followed and pushed to. Empty if the config names none, or the event does not. */
  branch: string;
  /** The GitHub pull request whose head `branch` is. */
  pull?: number;
  /** The branch is not known to be in the repository itself, so it is fetched through the pull request. */
  isFork: boolean;
  forkUrl?: string;
}

/** No further try can give this wake a workspace until someone has changed something. */
export class WorkspaceRefusal extends Error {
  readonly output: string | undefined;

  constructor(message: string, output?: string) {
    super(message);
    this.output = output;
  }
}

export function targetOf({ event, events }: Wake, written: string | undefined, repoUrl: string): Target {
  const template = parseTemplate(written ?? '');
  const branch = renderTemplate(template, event);
  if (events.some((each) => renderTemplate(template, each) !== branch)) {
    throw new WorkspaceRefusal('Its events are about different branches. Give the route a wake.key that parts them');
  }
  const { head_ref, pr_number, from_fork } = objectOf(event.payload);
  const isFromEvent = template.some((part) => typeof part !== 'string');
  if (!isFromEvent || branch !== head_ref || !Number.isSafeInteger(pr_number)) return { branch, isFork: false };
  const isFork = from_fork === true || branch === '';
  return { branch, pull: pr_number as number, isFork, forkUrl: isFork ? forkUrlOf(event, repoUrl) : undefined };
}

/** The repository's own address with another owner and name, so that an event never chooses the host. */
function forkUrlOf({ payload, provenance }: OrgEvent, repoUrl: string): string | undefined {
  const fork = textOf(objectOf(payload).head_repo);
  const [, start, name = '', end] = /^(.*[:/])([^:/]+\/[^:/]+?)((?:\.git)?\/?)$/.exec(repoUrl) ?? [];
  const isSameRepo = name.toLowerCase() === textOf(provenance.repo).toLowerCase();
  return start && isSameRepo && /^\w[\w-]*\/(?!\.+$)[\w.-]+$/.test(fork) ? `${start}${fork}${end}` : undefined;
}
