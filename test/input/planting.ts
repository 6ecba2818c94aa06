// A project with a marker in every place where a built-in takes a secret.
import { builtIns } from '../../src/generated/plugins';
import { startServer } from '../support/http';
import { createProject } from '../support/project';

export const MARKER = 'Zq7marker';

/** The marker as it is, and as base64 spells it at each of its three alignments. URLs and JSON leave it alone. */
const FORMS = [0, 1, 2].map((shift) =>
  Buffer.from('x'.repeat(shift) + MARKER)
    .toString('base64')
    .slice(shift && shift + 1, shift ? -4 : undefined),
);

export function leaksIn(text) {
  return [...text.matchAll(new RegExp(`.{0,70}(?:${[MARKER, ...FORMS].join('|')}).{0,30}`, 'gi'))].map(([all]) => all);
}

/** Paths to the keys that a schema calls secret, to maps of headers or variables, and to URLs. */
function placesIn(schema, path = []) {
  if (typeof schema !== 'object') return [];
  if (schema['x-secret']) return [{ path, kind: schema.format === 'url' ? 'secret-url' : 'secret' }];
  if (schema['x-secret-keys']) return [{ path: [...path, 'API_KEY'], kind: 'secret' }];
  if (schema.format === 'url') return [{ path, kind: 'url' }];
  if (path.at(-1) === 'token_command') return [{ path, kind: 'command' }];
  return [
    ...Object.entries(schema.properties ?? {}).flatMap(([key, child]) => placesIn(child, [...path, key])),
    ...placesIn(schema.additionalProperties, [...path, 'any']),
  ];
}

const TOKENS = ['token', 'api_key', 'auth_token_env', 'token_command', 'webhook_url'];

/** What else a plugin needs for the secret at `key` to be valid and used. */
const NEEDS = {
  'source github': (key) => ({ repo: 'acme/app', ...(!TOKENS.includes(key) && { token: '${SPARE_TOKEN}' }) }),
  'source github-webhook': () => ({ repo_owner: 'acme', repo_name: 'app' }),
  'source linear': (key) => ({ team: 'ENG', ...(!TOKENS.includes(key) && { api_key: '${SPARE_TOKEN}' }) }),
  'source git': (_key, url) => ({ repo: `${url}/app.git` }),
  'actor exec': () => ({ command: ['./leaky.sh'] }),
  'actor slack': (key) =>
    key === 'webhook_url' ? {} : { channel: 'C1', ...(!TOKENS.includes(key) && { token: '${SPARE_TOKEN}' }) },
  'actor webhook': (key) =>
    ({ password: { auth: { type: 'basic', username: 'me' } } })[key] ??
    (TOKENS.includes(key) ? { auth: { type: 'bearer' } } : {}),
};

function put(config, [key, ...rest], value) {
  config[key] = rest.length === 0 ? value : put(config[key] ?? {}, rest, value);
  return config;
}

/** One node for each place, once with a variable and once with the secret written out. Every URL is `url`. */
function plantSecrets(url) {
  const manifest = { sources: [], actors: [], loggers: [] };
  const variables = { SPARE_TOKEN: `${MARKER}-spare` };
  for (const { role, name, schema } of builtIns()) {
    const places = placesIn(schema.json);
    if (name === 'git') places.push({ path: ['repo'], kind: 'url' });
    for (const { path, kind } of places) {
      for (const style of kind === 'command' ? ['command'] : ['variable', 'literal']) {
        const id = [name, ...path, style].join('-');
        // Characters that JSON, URLs and base64 each change, on both sides of the marker.
        const secret = `p/+${MARKER}${Object.keys(variables).length}&"${MARKER}`;
        const written = {
          secret,
          'secret-url': `${url}/services/${MARKER}/${id}`,
          url: `${url.replace('//', `//me:${encodeURIComponent(secret)}@`)}/${id}`,
          command: ['./token.sh'],
        }[kind];
        const variable = `V${Object.keys(variables).length}`;
        if (style === 'variable') variables[variable] = written;
        const config = NEEDS[`${role} ${name}`]?.(path.at(-1), url) ?? {};
        for (const each of places) if (each.kind === 'url' && name !== 'git') put(config, each.path, url);
        put(config, path, style === 'variable' ? `\${${variable}}` : written);
        manifest[`${role}s`].push(
          role === 'logger' ? { name: id, type: name, config } : { id, connector: name, config },
        );
      }
    }
  }
  // Only one source may take the namespaces that nobody names.
  for (const [index, { config }] of manifest.sources.filter(({ connector }) => connector === 'hooks').entries())
    Object.assign(config, { open: false, namespaces: { [`n${index}`]: config.namespaces?.any ?? {} } });
  return { manifest, variables };
}

/** Refuses every request, and quotes all of it back: as it came, as JSON, and decoded. */
export function echo({ url, headers, text }) {
  const basic = Buffer.from(headers.authorization?.replace(/^Basic /, '') ?? '', 'base64').toString();
  const sent = [headers.authorization, headers.api_key, headers.authorization?.startsWith('Basic') && basic, url];
  const message = `${sent.filter(Boolean).join(' ')} ${decodeURIComponent(url)} ${text.length}`;
  return { status: 401, body: text.length % 2 ? message : { message, error: message, errors: [{ message }] } };
}

const SCRIPTS = {
  'token.sh': `#!/bin/sh\nprintf '%s' "$1Zq7"; echo marker-issued\n`,
  'broken-token.sh': '#!/bin/sh\necho "$SPARE_TOKEN"; echo "$SPARE_TOKEN $PRIVATE_KEY" >&2; exit 1\n',
  'leaky.sh':
    '#!/bin/sh\nsay() { echo "$API_KEY $PRIVATE_KEY $DATABASE_URL"; echo "$API_KEY" | base64; }\nsay; say >&2; exit 3\n',
};

export async function plantedProject() {
  const server = await startServer(echo);
  const { manifest, variables } = plantSecrets(server.url);
  const planted = manifest.actors.map(({ id }) => id);
  manifest.sources.push({ id: 'in', connector: 'webhook' });
  manifest.actors.push(
    { id: 'query', connector: 'webhook', config: { url: `${server.url}/?a=1&api_key=${MARKER}%2F1` } },
    {
      id: 'no-token',
      connector: 'webhook',
      config: { url: server.url, auth: { type: 'bearer', token_command: ['./broken-token.sh'] } },
    },
  );
  manifest.loggers.push(
    { name: 'file', type: 'file', config: { path: 'audit.log' } },
    { name: 'out', type: 'console' },
  );
  manifest.transforms = [{ name: 'leaky', type: 'script', script: 'leaky.sh' }];
  manifest.routes = [
    ...manifest.actors.map(({ id }) => ({ name: id, when: { source: 'in' }, then: { actor: id } })),
    {
      name: 'main',
      when: { source: 'in' },
      transforms: [{ ref: 'leaky', on_error: 'hold' }],
      then: { actor: 'query' },
    },
  ];
  // Scripts see these, although no node names them.
  Object.assign(variables, {
    API_KEY: `${MARKER}-of-scripts`,
    PRIVATE_KEY: `-----BEGIN KEY-----\nAAAA${MARKER}BBBBCCCC\nDDDD${MARKER}EEEEFFFF\n-----END KEY-----`,
    DATABASE_URL: `postgres://app:${MARKER}@db.invalid/app`,
  });
  const project = await createProject({
    ...SCRIPTS,
    'orgloop.yaml': manifest,
    'event.json': '{"source": "in", "payload": {}}',
    'tests/main.yaml': { tests: [{ name: 'a', events: [{ source: 'in' }], expect: [{ route: 'main', wakes: 9 }] }] },
    '.env': Object.entries(variables)
      .map(([name, value]) => `${name}='${value}'\n`)
      .join(''),
  });
  return { project, server, manifest, planted };
}
