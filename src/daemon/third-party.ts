import type { AnyDefinition, Role } from '../sdk/catalog';

export async function loadThirdParty(role: Role, specifier: string, _projectDir: string): Promise<AnyDefinition> {
  throw new Error(`"${specifier}" is not a built-in ${role}`);
}
