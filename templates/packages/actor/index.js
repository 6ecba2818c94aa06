// Writes each wake's message to a file. Replace `deliver` with a call to your own service.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { buildMessage, defineActor } from 'orgloop/sdk';

const schema = JSON.parse(await readFile(new URL('schema.json', import.meta.url), 'utf8'));

export default defineActor({
  schema,
  create: (/** @type {{folder: string}} */ config, { projectDir }) => ({
    // The daemon tries again after a throw. The wake's id is the same on every try, so it makes a repeat harmless.
    async deliver(wake, { signal }) {
      const folder = resolve(projectDir, config.folder);
      await mkdir(folder, { recursive: true });
      await writeFile(resolve(folder, `${wake.id}.md`), buildMessage(wake), { signal });
      return { status: 'delivered' };
    },
  }),
});
