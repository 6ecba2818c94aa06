// A wake has one `then.config`, so only events that fill in its placeholders alike may share a wake.
import { digest } from '../base/digest';
import { type Path, splitPath } from '../base/dot-path';
import type { JsonObject } from '../base/json';
import { textAt } from '../base/template';
import type { OrgEvent } from '../graph/event';

const PLACEHOLDER = /\{\{([^{}]+)\}\}/g;

/** The fields of an event that `config` reads, leaving out the keys that its actor fills in for each event apart. */
export function placeholdersIn(config: JsonObject = {}, perEventKeys: readonly string[] = []): Path[] {
  return Object.entries(config).flatMap(([key, value]) =>
    typeof value === 'string' && !perEventKeys.includes(key)
      ? Array.from(value.matchAll(PLACEHOLDER), ([, path = '']) => splitPath(path.trim()))
      : [],
  );
}

/** `config` with nothing but its placeholders, and so without the variables that a simulation may lack. */
export function onlyPlaceholders(config: JsonObject = {}): JsonObject {
  const kept = Object.entries(config).flatMap(([key, value]) => {
    const found = typeof value === 'string' && value.match(PLACEHOLDER);
    return found ? [[key, found.join('')]] : [];
  });
  return Object.fromEntries(kept);
}

/** A digest of what the event has in those fields. */
export function configValuesOf(placeholders: readonly Path[], event: OrgEvent): string {
  return digest(JSON.stringify(placeholders.map((path) => textAt(event, path))));
}
