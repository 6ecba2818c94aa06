import { readPath } from '../base/dot-path';
import { isObject, type JsonObject } from '../base/json';
import { schema } from '../generated/defaults';
import { DEFAULTS } from '../graph/defaults';
import type { Settings } from '../graph/specs';
import { checkValue, withDefaults } from '../sdk/config';
import { canonical } from '../sdk/config/shape';
import { lessDefaults, validPart, withoutProblems } from './entries';
import { withLineFeeds } from './files/files';
import type { Unit } from './load';
import { type Report, within } from './report';
import { readDocuments } from './yaml/values';

/** `~/.orgloop/config.yaml`, whose `defaults` lie beneath the project's. */
export interface UserConfig {
  path: string;
  text: string;
}

export function compileSettings(
  report: Report,
  { heads }: Unit,
  user: UserConfig | undefined,
): { settings: Settings; pollInterval: string } {
  const [first, ...others] = heads.filter(({ value }) => value.defaults);
  for (const { site } of others) {
    report.add(site, { path: ['defaults'], onKey: true, code: 'duplicate-key', message: '"defaults" is given twice' });
  }
  const own = first && validPart(report, within(first.site, 'defaults'), schema, first.value.defaults);
  const written = canonical(schema.json, { ...(user && userDefaults(report, user)), ...own });
  const { poll_interval: pollInterval = DEFAULTS.poll_interval, ...rest } = written;
  const { name, description } = (heads.find(({ value }) => value.metadata)?.value.metadata ?? {}) as Settings;
  const defaults = withDefaults(schema.json, { checkpoint: {}, name: '', description: '' });
  return { settings: (lessDefaults({ name, description, ...rest }, defaults) ?? {}) as Settings, pollInterval };
}

/** The file is no part of the project, so a mistake in it is a warning, and is passed over. */
function userDefaults(report: Report, { path, text }: UserConfig): JsonObject | undefined {
  const site = { file: path, document: 0, path: ['defaults'] };
  report.remember(path, withLineFeeds(text));
  let defaults: unknown;
  try {
    defaults = readPath(readDocuments(text)[0], ['defaults']);
  } catch {
    report.broken.set(path, '\0');
    report.warn(site, { code: 'yaml-syntax', message: `${path} is not valid YAML, and is ignored` });
  }
  if (!isObject(defaults)) return undefined;
  const problems = checkValue(schema, defaults);
  for (const problem of problems) report.warn(site, problem);
  return withoutProblems(defaults, problems) as JsonObject;
}
