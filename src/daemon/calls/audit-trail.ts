import { type JsonObject, parseOwnJson, stringifyJson } from '../../base/json';
import { timestampOf } from '../../engine/envelope';
import { type AuditEntry, detailsText, signatureOf } from '../../graph/audit';
import type { Runtime } from '../runtime';

/** Writes audit entries to the store, to their copy in the state folder, and to the loggers. */
export class AuditTrail {
  readonly #runtime: Runtime;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** Rejects if the entry is not on disk. */
  begin(entry: AuditEntry): Promise<void> {
    return this.#runtime.store.audit.save(this.#redacted({ ...entry, unfinished: true }), true);
  }

  /** Never rejects: the change has been made, and its caller must hear so. */
  async finish(given: AuditEntry): Promise<void> {
    const { store, folder, topology } = this.#runtime;
    const entry = this.#redacted(given);
    // Until a revision is live there are no loggers, so `logEarlier` tells them later.
    if (topology) this.#log(entry);
    await Promise.all([store.audit.save(entry, topology !== undefined), folder.appendAuditEntry(entry)]).catch(
      this.#report,
    );
  }

  /** For a call that changed nothing. */
  async withdraw({ id }: AuditEntry): Promise<void> {
    await this.#runtime.store.audit.remove(id).catch(this.#report);
  }

  /** Tells the loggers of the changes that were made while none ran, such as a restore. */
  async logEarlier(): Promise<void> {
    const entries = await this.#runtime.store.audit.takeUnlogged().catch(this.#report);
    for (const entry of entries ?? []) {
      this.#log(entry);
      await this.#runtime.folder.appendAuditEntry(entry).catch(this.#report);
    }
  }

  #log(entry: AuditEntry): void {
    const { at, ...fields } = entry;
    const { action, details, message } = entry;
    const parts = [`${action} by ${signatureOf(entry)}`, detailsText(details), message && `"${message}"`];
    this.#runtime.daemonLog.note('audit', {
      timestamp: timestampOf(at),
      result: action,
      reason: parts.filter(Boolean).join(': '),
      metadata: parseOwnJson<JsonObject>(stringifyJson(fields)),
    });
  }

  #redacted(entry: AuditEntry): AuditEntry {
    const { secrets } = this.#runtime;
    const redact = (_key: string, value: unknown): unknown =>
      typeof value === 'string' ? secrets.redact(value) : value;
    return { ...entry, details: JSON.parse(stringifyJson(entry.details), redact) as AuditEntry['details'] };
  }

  readonly #report = (error: unknown): undefined => {
    this.#runtime.daemonLog.report('system.error', 'Cannot write the audit trail', error);
  };
}
