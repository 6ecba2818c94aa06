import type { PluginSpec } from '../../graph/specs';
import type { Environment, PluginContext } from '../../sdk/plugin';
import type { Host } from '../host';

/** What a transform is given when it runs in the CLI, where there is no log to warn in or to keep secrets out of. */
export function offlineContext(
  { clock }: Host,
  { name }: PluginSpec,
  { env, ...folders }: { projectDir: string; dataDir: string; env: Environment },
): PluginContext {
  return { name, ...folders, clock, env: () => env, warn() {}, conceal() {} };
}
