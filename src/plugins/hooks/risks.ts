import type { HooksConfig } from '../../generated/source-hooks';
import type { ConfigChange, RiskNote } from '../../graph/risk';

/** Stands for the namespaces that neither config lists. */
const UNLISTED = '*';

/** The namespaces whose requests had to be signed, and now get in without a signature. */
export function risks({ before, after }: ConfigChange<HooksConfig>): RiskNote[] {
  if (!before) return [];
  const names = [...Object.keys({ ...before.namespaces, ...after.namespaces }), UNLISTED];
  return names
    .filter((name) => checkOn(before, name) === 'signed' && checkOn(after, name) === 'unsigned')
    .map((name) => ({
      code: 'unsigned-source',
      message: `Requests to ${name === UNLISTED ? 'namespaces that are not listed' : `/hooks/${name}`} no longer need a signature`,
      identity: name,
    }));
}

function checkOn({ namespaces = {}, open, secret }: HooksConfig, name: string): 'refused' | 'signed' | 'unsigned' {
  if (open === false && !Object.hasOwn(namespaces, name)) return 'refused';
  return (namespaces[name]?.secret ?? secret) === undefined ? 'unsigned' : 'signed';
}
