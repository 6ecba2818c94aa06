import { expect } from 'vitest';

/** The checks that did not pass, or did with a note, as text by name. */
export async function findings(project) {
  const { checks } = await project.json('doctor');
  const found = {};
  for (const { name, status, note, detail, fix } of checks) {
    if (status === 'ok' && !note) continue;
    if (!note) expect(fix, `${name} has no fix`).toBeTruthy();
    found[name] = `${found[name] ?? ''}${note ? 'note' : status}: ${detail} -> ${fix}\n`;
  }
  return found;
}

export const naming = (causes) =>
  Object.fromEntries(Object.entries(causes).map(([name, cause]) => [name, expect.stringMatching(cause)]));
