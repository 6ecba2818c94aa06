// Writes down each entry that tells of an error. Replace `log` with a call to your own service.
import { appendFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { defineLogger } from 'orgloop/sdk';

const schema = JSON.parse(await readFile(new URL('schema.json', import.meta.url), 'utf8'));

export default defineLogger({
  schema,
  create: (/** @type {{file: string}} */ config, { projectDir }) => ({
    log({ timestamp, phase, error }) {
      if (error) appendFileSync(resolve(projectDir, config.file), `${timestamp} ${phase} ${error}\n`);
    },
  }),
});
