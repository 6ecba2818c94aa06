// Emits an event for each file that appears in a folder. Replace `poll` with a call to your own service.
import { mkdir, readdir, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { defineSource } from 'orgloop/sdk';

const schema = JSON.parse(await readFile(new URL('schema.json', import.meta.url), 'utf8'));

export default defineSource({
  schema,
  intake: { poll: 'interval' },
  create: (/** @type {{folder: string}} */ config, { projectDir }) => ({
    // The cursor is stored together with the events, so a crash neither loses nor repeats one.
    async poll(cursor = []) {
      const folder = resolve(projectDir, config.folder);
      await mkdir(folder, { recursive: true });
      const [known, names] = [new Set(/** @type {string[]} */ (cursor)), await readdir(folder)];
      const events = names
        .filter((name) => !known.has(name))
        .map((name) => ({ provenance: { platform: '__name__', platform_event: 'file.added' }, payload: { name } }));
      return { events, cursor: names };
    },
  }),
});
