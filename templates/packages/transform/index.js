// Drops the events of some authors, and marks the rest. Replace `apply` with your own rule.
import { readFile } from 'node:fs/promises';
import { defineTransform } from 'orgloop/sdk';

const schema = JSON.parse(await readFile(new URL('schema.json', import.meta.url), 'utf8'));

export default defineTransform({
  schema,
  create: (/** @type {{ignore: string[]}} */ config) => ({
    apply(event) {
      const { author = '' } = event.provenance;
      if (config.ignore.includes(author)) return { action: 'drop', reason: `${author} is ignored` };
      return { action: 'pass', event: { ...event, checked_by: '__name__' } };
    },
  }),
});
