// THIRD_PARTY_NOTICES: the licence of everything that the build has put into the package.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './schemas.mjs';

/** What a package's binary was compiled from, which its own licence file does not cover. */
const COMPILED_IN = {
  'jq-wasm': [
    { name: 'jq', file: 'scripts/licences/jq.txt' },
    { name: 'Oniguruma', file: 'scripts/licences/oniguruma.txt' },
  ],
  '@photostructure/sqlite': [
    { name: 'SQLite', file: 'scripts/licences/sqlite.txt' },
    { name: 'The SQLite module of Node.js', file: 'scripts/licences/node.txt' },
    { name: 'node-addon-api', file: 'node_modules/node-addon-api/LICENSE.md' },
  ],
};

const LICENCE_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;
const RULE = '='.repeat(100);

const read = (...path) =>
  readFileSync(join(root, ...path), 'utf8')
    .replaceAll('\r\n', '\n')
    .trim();

/** Takes esbuild's metafiles, so a library is listed as soon as any of it is bundled. */
export function thirdPartyNotices(metafiles) {
  const folders = metafiles
    .flatMap(({ outputs }) => Object.values(outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []);
  // By title, since npm may install one version in several folders.
  const notices = new Map([...new Set(folders)].flatMap(noticesOf));
  const sections = [...notices.keys()].sort().map((title) => `${RULE}\n${title}\n${RULE}\n\n${notices.get(title)}\n`);
  return ['orgloop includes the software below, each under its own licence.\n', ...sections].join('\n');
}

function noticesOf(folder) {
  const manifest = JSON.parse(read(folder, 'package.json'));
  const { name, version } = manifest;
  const inside = (COMPILED_IN[name] ?? []).map((part) => [`${part.name}, in ${name} ${version}`, read(part.file)]);
  return [[`${name} ${version}`, licenceOf(folder, manifest)], ...inside];
}

/** A package that ships no licence file may have the text in its README, or only name its licence. */
function licenceOf(folder, { name, license, author, repository }) {
  const names = readdirSync(join(root, folder), { withFileTypes: true }).flatMap((each) =>
    each.isFile() ? each.name : [],
  );
  const files = names.filter((each) => LICENCE_FILE.test(each)).sort();
  if (files.length > 0) return files.map((file) => read(folder, file)).join('\n\n');
  const readme = names.find((each) => /^readme/i.test(each));
  const section = readme && /^#+ *licen[cs]e\b.*\n([\s\S]*)/im.exec(read(folder, readme))?.[1];
  if (section && /permission is hereby granted/i.test(section)) return section.trim();
  if (!license) throw new Error(`${name} is bundled, but states no licence`);
  const facts = { Licence: license, Author: author?.name ?? author, Source: repository?.url ?? repository };
  const lines = Object.entries(facts).flatMap(([label, value]) => (value ? `${label}: ${value}` : []));
  if (license === 'MIT') lines.push('', read('scripts/licences/mit.txt'));
  return lines.join('\n');
}
