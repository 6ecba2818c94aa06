import { isDeepStrictEqual } from 'node:util';
import { messageOf, UserError } from '../../base/errors';
import { stringifyJson } from '../../base/json';
import { oneLine } from '../../base/text';
import type { WorkLoop } from '../../base/work-loop';
import type { AppliedState, ApplyRequest, ApplyResult, Fingerprints } from '../../control/api';
import { LiteralCipher } from '../../control/literal-cipher';
import { type Author, signatureOf } from '../../graph/audit';
import type { Graph } from '../../graph/graph';
import { type Literals, literalsIn, withoutDigestNames } from '../../graph/literals';
import { nextRevision, type Revision } from '../../graph/revision';
import { variableSources } from '../../graph/variable-sources';
import { referencesIn } from '../../graph/variables';
import { applyActions } from '../../plan/apply-actions';
import { diffGraphs, editsOf } from '../../plan/diff';
import { renameBy, renameRefusal } from '../../plan/renames';
import {
  followNewValues,
  type StoredRevision,
  stalePlan,
  type Transition,
  writeTransition,
  writeValues,
} from '../../store/revisions';
import { refuseOtherStore } from '../environment';
import { announce, systemEmission } from '../intake';
import type { Runtime } from '../runtime';
import type { Topology } from '../topology';
import type { UseValues } from '../variables/refresher';
import { readValues } from '../variables/values';
import { prepareTopology } from './prepare-topology';
import { holdsAfter } from './rollback-holds';

/** An apply that is not committed yet, as other daemons hear of it. */
export interface Proposal extends Pick<ApplyRequest, 'patch' | 'variables'> {
  /** The revision that it starts from. */
  serial: number;
  sealedLiterals: Record<string, string>;
}

/** What an apply needs from the rest of the daemon. */
export interface DaemonParts {
  /** Throws unless every other daemon could run it. */
  checkProposal(proposal: Proposal): Promise<void>;
  /** Routes what was acknowledged just before a stop, with the revision that was live then. */
  routeLeftovers(prepareEarlier: () => Promise<Topology>): Promise<void>;
  /** The last step that can fail. */
  prepare(): Promise<void>;
  /** Starts and stops what differs. Cannot fail. */
  follow(topology: Topology): void;
}

/** Moves the daemon from revision to revision. Whatever can fail happens while the old one still serves. */
export class Reconciler {
  readonly #runtime: Runtime;
  readonly #parts: DaemonParts;
  readonly #cipher: LiteralCipher;
  readonly #saveAgain: WorkLoop;
  #applied: StoredRevision;
  #last: Promise<unknown> = Promise.resolve();
  #stateIsSaved = false;
  /** A daemon that was told to resume runs whatever another one applies, even if it has run no revision yet. */
  #follows = false;

  constructor(runtime: Runtime, parts: DaemonParts, applied: StoredRevision) {
    this.#runtime = runtime;
    this.#parts = parts;
    this.#applied = applied;
    this.#cipher = new LiteralCipher(runtime.folder);
    const step = (): Promise<undefined> => this.#oneAtATime(() => this.#writeState());
    this.#saveAgain = runtime.faults.loop('Cannot write state.json', step, { stalls: false });
  }

  get state(): AppliedState {
    const { serial, graph, variables } = this.#applied;
    const environment = serial === 0 ? this.#runtime.startedAs : graph.settings.environment;
    return { format_version: 1, lineage: this.#runtime.identity.lineage, serial, environment, variables, graph };
  }

  /** Resolves once no apply is under way. */
  async idle(): Promise<void> {
    await this.#last;
  }

  /** Another daemon may have applied a revision a moment ago. */
  async latestState(): Promise<AppliedState> {
    if (await this.#isBehind()) await this.catchUp();
    return this.state;
  }

  /** Runs the store's latest revision. Where other daemons can make the first one, it waits for that. */
  resume(): Promise<void> {
    return this.#oneAtATime(async () => {
      await this.#readLatest();
      const { serial, variables } = this.#applied;
      const isAlone = !this.#runtime.store.database.peers;
      if (serial > 0) await this.#runApplied();
      else if (isAlone)
        throw new UserError('nothing-applied', 'There is no applied revision to resume', 'Run "orgloop apply" first.');
      // In a cluster each daemon may have other values, so the revision keeps those that it was applied with.
      if (isAlone && !isDeepStrictEqual(variables, this.#applied.variables)) await this.#recordNewValues(variables);
      this.#follows = true;
    });
  }

  /** Follows what other daemons have applied. If this one cannot run it, it does no work until it can. */
  catchUp(): Promise<void> {
    return this.#oneAtATime(() => this.#catchUp());
  }

  /**
   * Throws unless this daemon could run another's proposal. It does not wait for this daemon's own apply, or two
   * daemons that apply at once would wait for each other.
   */
  async checkProposal({ serial, patch, variables, sealedLiterals }: Proposal): Promise<void> {
    const { store, instanceTracker } = this.#runtime;
    const from = this.#applied.serial === serial ? this.#applied : await store.revisions.latest();
    // The proposal is stale, and the daemon that made it will refuse it when it commits.
    if (from.serial !== serial) return;
    const literals = { ...(await this.#knownLiterals()), ...this.#cipher.open(sealedLiterals) };
    const running = this.#runtime.topology;
    const topology = await this.#prepare(nextRevision(from, patch), literals);
    instanceTracker.retire(topology.builder.instancesNotIn(running?.builder));
    const unplanned = running ? unplannedValues({ ...from, variables: running.variables }, topology, variables) : [];
    if (running?.revision.serial === serial && unplanned.length > 0)
      throw new UserError('apply-refused', `its value of ${unplanned.join(', ')} is not the one that was planned with`);
  }

  apply(request: ApplyRequest, author: Author): Promise<Pick<ApplyResult, 'changed' | 'newValues'>> {
    return this.#oneAtATime(async () => {
      await this.#catchUp();
      const { topology: running, instanceTracker, clock } = this.#runtime;
      const from = this.#applied;
      this.#refuseIfStale(request.base);
      const { commit, summary, pullRequest, notes } = request;
      const who = signatureOf(author);
      const known = await this.#knownLiterals();
      const literals = { ...request.literals, ...known };
      const patch = { ...request.patch, put: withoutDigestNames(request.patch.put, literals) };
      const rename = !request.rename && renameBy(this.state, patch, Object.keys(request.variables));
      if (rename) throw renameRefusal(rename);
      const isChange =
        from.serial === 0 ||
        patch.put.length + patch.remove.length + patch.moves.length + Object.keys(request.variables).length > 0 ||
        !isDeepStrictEqual(JSON.parse(stringifyJson(patch.settings)), JSON.parse(stringifyJson(from.graph.settings)));
      const revision = isChange ? nextRevision(from, patch) : from;
      const topology = await this.#prepare(revision, literals);
      let transition: Transition | undefined;
      try {
        const unplanned = unplannedValues(from, topology, request.variables);
        if (unplanned.length > 0) throw stalePlan(`the value of ${unplanned.join(', ')} has changed since it was made`);
        const record = { at: clock.now(), who, commit, summary, pullRequest, message: author.message };
        const used = new Set(literalsIn([patch.put, patch.settings]).map(({ name }) => name));
        const added = Object.entries(request.literals).filter(([name]) => used.has(name) && !(name in known));
        const sealedLiterals = await this.#cipher.seal(Object.fromEntries(added));
        const to = { ...revision, variables: topology.variables };
        if (isChange) {
          const edits = editsOf(from.graph, revision.graph, patch, Object.keys(request.variables));
          const holds = await holdsAfter(this.#runtime.store.records, request, { from, to, edits });
          await this.#parts.checkProposal({ serial: from.serial, patch, variables: request.variables, sealedLiterals });
          if (!running) await this.#parts.routeLeftovers(() => this.#prepareApplied());
          transition = { from, to, patch, record, notes, holds, sealedLiterals, actions: applyActions(edits) };
        }
      } catch (error) {
        instanceTracker.retire(topology.builder.instancesNotIn(running?.builder));
        throw error;
      }
      await this.#switchTo(topology, transition);
      if (isChange)
        await announce(
          this.#runtime,
          systemEmission('apply.finished', { serial: revision.serial, who, commit, summary }),
        );
      return { changed: isChange, newValues: running && newSourcedValues(running, topology) };
    });
  }

  /** A refresh is no apply: it makes no revision, and restarts only the plugins whose config it changes. */
  readonly useValues: UseValues = (reading, values) =>
    this.#oneAtATime(async () => {
      const running = this.#runtime.topology;
      if (running?.reading !== reading || running.revision.serial !== this.#applied.serial) return;
      const next = await prepareTopology(this.#runtime, running.revision, {
        values: running.values.with(values),
        reading,
      });
      await this.#switchTo(next);
    });

  /**
   * Says for each candidate whether the applied literal of that name has that value. Only as many are tested as there
   * are literals, so that one request cannot try a list of passwords.
   */
  async sameLiterals(candidates: readonly { name: string; value: string }[]): Promise<boolean[]> {
    const known = await this.#knownLiterals();
    const most = Math.max(literalsIn({ ...this.#applied.graph, files: {} }).length, Object.keys(known).length);
    return candidates.map(({ name, value }, index) => index < most && known[name] === value);
  }

  /** Brings `state.json` up to the database, if it is behind. A failure stops nothing, since the file is only a copy. */
  saveState(): Promise<void> {
    return this.#oneAtATime(() => this.#saveState());
  }

  /** Makes the last try at `state.json`. */
  async close(): Promise<void> {
    await this.saveState();
    await this.#saveAgain.stop();
  }

  async #isBehind(): Promise<boolean> {
    return (await this.#runtime.store.revisions.serial()) !== this.#applied.serial;
  }

  async #readLatest(): Promise<void> {
    const { store } = this.#runtime;
    if (!(await this.#isBehind())) return;
    const latest = await store.revisions.latest();
    if (this.#applied.serial === 0) refuseOtherStore(this.#runtime, latest.graph);
    this.#applied = latest;
    this.#stateIsSaved = false;
  }

  async #runApplied(): Promise<void> {
    await this.#switchTo(await this.#prepareApplied());
  }

  async #prepareApplied(): Promise<Topology> {
    return this.#prepare(this.#applied, await this.#knownLiterals(), { keepOld: true });
  }

  async #prepare(revision: Revision, literals: Literals, options?: { keepOld: boolean }): Promise<Topology> {
    return prepareTopology(this.#runtime, revision, await readValues(this.#runtime, revision.graph, literals, options));
  }

  /** A start that finds other values has the effects of a reload, and later plans compare with those values. */
  #recordNewValues(earlier: Fingerprints): Promise<void> {
    const revision = this.#applied;
    const { graph, variables } = revision;
    const changed = Object.keys({ ...earlier, ...variables }).filter((name) => earlier[name] !== variables[name]);
    const actions = applyActions(diffGraphs(graph, graph, [], new Set(changed)));
    return this.#runtime.store.turn((turn) => turn.transaction((sql) => writeValues(sql, revision, actions)));
  }

  /** When an entry under `variables` has a new value, retries at once the wakes that the old value may have failed. */
  async #followSourcedValues(before: Topology, after: Topology): Promise<void> {
    const { revision } = after;
    const { graph } = revision;
    const changed = newSourcedValues(before, after);
    if (changed.length === 0) return;
    const { daemonLog, store } = this.#runtime;
    daemonLog.note('module.active', { result: `a new value of ${changed.join(', ')}` });
    const actions = applyActions(diffGraphs(graph, graph, [], new Set(changed)));
    await store
      .turn((turn) => turn.transaction((sql) => followNewValues(sql, revision, actions)))
      .catch((error: unknown) => daemonLog.report('system.warning', 'Queued wakes keep their times', error));
  }

  async #catchUp(): Promise<void> {
    await this.#readLatest();
    const { topology, daemonLog, secrets } = this.#runtime;
    const { serial } = this.#applied;
    if ((topology || this.#follows) && (topology?.revision.serial ?? 0) !== serial) {
      await this.#runApplied().catch((error) => {
        this.#setProblem(oneLine(secrets.redact(`it cannot run revision ${serial}: ${messageOf(error)}`), 1000));
        daemonLog.report('system.error', `This node does no work until it can run revision ${serial}`, error);
      });
    }
    await this.#saveState();
  }

  #setProblem(problem: string | undefined): void {
    const { activity, store } = this.#runtime;
    if (activity.revisionError !== problem) store.database.peers?.trigger();
    activity.revisionError = problem;
  }

  #saveState(): Promise<void> {
    return this.#writeState().catch(this.#saveAgain.trigger);
  }

  async #writeState(): Promise<undefined> {
    if (this.#stateIsSaved || this.#applied.serial === 0) return;
    await this.#runtime.folder.writeState(this.state);
    this.#stateIsSaved = true;
  }

  async #switchTo(topology: Topology, transition?: Transition): Promise<void> {
    const runtime = this.#runtime;
    const running = runtime.topology;
    try {
      await this.#parts.prepare();
      await runtime.store.turn(async (turn) => {
        if (transition) await turn.transaction((sql) => writeTransition(sql, transition));
        this.#applied = { ...topology.revision, variables: topology.variables };
        runtime.topology = topology;
        this.#setProblem(undefined);
        this.#parts.follow(topology);
      });
    } finally {
      const kept = runtime.topology;
      const dropped = kept === topology ? running : topology;
      runtime.instanceTracker.retire(dropped?.builder.instancesNotIn(kept?.builder) ?? []);
    }
    for (const task of topology.whenLive.splice(0)) task();
    runtime.daemonLog.note('module.active', { result: `revision ${topology.revision.serial}` });
    if (running) await this.#followSourcedValues(running, topology);
    this.#stateIsSaved = false;
    await this.#saveState();
  }

  #refuseIfStale({ lineage, serial }: ApplyRequest['base']): void {
    const applied = this.#applied.serial;
    if (lineage !== undefined && lineage !== this.#runtime.identity.lineage)
      throw stalePlan('it was made for another state');
    if (serial !== applied)
      throw stalePlan(`it starts from revision ${serial}, and the daemon is at revision ${applied}`);
  }

  async #knownLiterals(): Promise<Record<string, string>> {
    return this.#cipher.open(await this.#runtime.store.revisions.sealedLiterals());
  }

  #oneAtATime<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#last.then(work);
    this.#last = result.catch(() => {});
    return result;
  }
}

function newSourcedValues(before: Topology, { revision, values }: Topology): string[] {
  return [...variableSources(revision.graph).keys()].filter(
    (name) => before.values.isSourced(name) && before.values.lookup(name) !== values.lookup(name),
  );
}

/** The variables whose values are not those that were planned. An apply may change only what its plan showed. */
function unplannedValues(from: StoredRevision, next: Topology, planned: Fingerprints): string[] {
  const differing = Object.keys({ ...from.variables, ...next.variables, ...planned }).filter(
    (name) => (next.variables[name] ?? '') !== (planned[name] ?? from.variables[name] ?? ''),
  );
  if (differing.length === 0) return [];
  const namesIn = ({ settings, nodes }: Graph): Set<string> =>
    new Set(referencesIn([settings, nodes]).map(({ name }) => name));
  const before = namesIn(from.graph);
  const after = namesIn(next.revision.graph);
  return differing.filter((name) => before.has(name) && after.has(name));
}
