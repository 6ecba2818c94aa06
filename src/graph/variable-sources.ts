// The entries under `variables`, which the daemon reads from a file or a command and not from its environment.
import type { Graph } from './graph';
import type { VariableSource } from './specs';

export function variableSources({ settings }: Pick<Graph, 'settings'>): Map<string, VariableSource> {
  return new Map(Object.entries(settings.variables ?? {}));
}

/** How the tools that fill in secrets spell what they are to replace. */
const STORE_REFERENCES: [store: string, form: RegExp][] = [
  ['1Password', /^op:\/\//],
  ['Vault', /^(?:(?:ref\+)?vault:\/\/|vault:\S+#)/],
  ['AWS', /^(?:arn:aws[\w-]*:(?:secretsmanager|ssm):|\{\{resolve:|ref\+aws\w+:\/\/)/],
  ['Google Secret Manager', /^(?:sm|berglas|ref\+gcpsecrets):\/\//],
  ['Azure Key Vault', /^@Microsoft\.KeyVault\(/],
  ['GitHub Actions', /^\$\{\{\s*secrets\./],
  ['SOPS', /^ENC\[AES/],
];

/** The secret store that `value` points into, if it is such a reference and not a secret itself. */
export function storeReferredTo(value: string): string | undefined {
  return STORE_REFERENCES.find(([, form]) => form.test(value))?.[0];
}
