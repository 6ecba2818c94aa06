// The pages of docs/reference, from the schemas and the plugins' definitions.
import { readSchema } from './schemas.mjs';

const NOTICE = '<!-- Written by "npm run docs". Change the schema or the plugin, not this page. -->';
const TYPE_NAMES = { string: 'text', array: 'list', object: 'map', integer: 'integer', null: undefined };
const FORMAT_NAMES = { period: 'duration', budget: 'rate', id: 'name', label: 'name', 'dot-path': 'dot path' };
const ROLES = {
  source: ['Sources', 'connector'],
  actor: ['Actors', 'connector'],
  transform: ['Transforms', 'package'],
  logger: ['Loggers', 'type'],
};
const code = (text) => `\`${text}\``;
const page = (...blocks) => `${[NOTICE, ...blocks.flat(Number.POSITIVE_INFINITY)].filter(Boolean).join('\n\n')}\n`;

/** By file name. */
export async function referencePages(plugins) {
  const pages = { 'config.md': configPage() };
  for (const [role, [title, key]] of Object.entries(ROLES)) {
    const own = plugins.filter((each) => each.role === role && each.name !== 'script');
    pages[`${role}s.md`] = page(
      `# ${title}`,
      `The built-in ${role}s, by the name that goes in ${code(key)}, with the keys of their ${code('config')}. The keys beside it are in [the config reference](config.md#${role}s).`,
      own.map(({ name }) => `[${name}](#${name})`).join(' · '),
      await Promise.all(own.map((each) => pluginSection(each, own))),
    );
  }
  return pages;
}

function configPage() {
  const section = (title, file, ...more) => {
    const schema = readSchema(`schemas/${file}.json`);
    return [`## ${title}`, schema.description, ...more, keyTable(schema)];
  };
  return page(
    '# Config reference',
    'Every key of a project. [Configuration](../configuration.md) explains how the files fit together.',
    section('Manifest', 'project'),
    section('Defaults', 'defaults'),
    section('Variables', 'variable'),
    ['source', 'actor', 'route', 'transform', 'logger'].map((kind) =>
      section(ROLES[kind]?.[0] ?? 'Routes', kind, ROLES[kind] && `See also [the built-in ${kind}s](${kind}s.md).`),
    ),
    section('Modules', 'module-call'),
    section('Module file', 'module'),
    section('Moved', 'move'),
    section('Policies', 'policy'),
    section('Accept', 'acceptance'),
    section('Route tests', 'test'),
  );
}

async function pluginSection(plugin, siblings) {
  const { name, aliases = [], schema, routeSchema, types, variables = {} } = plugin;
  const twin = siblings.find((each) => each.schema.title === schema.title);
  const defaults = Object.entries(schema.properties ?? {}).map(([key, each]) => [key, each.default]);
  const kinds = schema.required?.some((key) => schema.properties[key].type === 'array')
    ? undefined
    : plugin.kinds?.(Object.fromEntries(defaults));
  const samples = (await plugin.samples?.()) ?? [];
  const links = Object.entries(variables).filter(([, { help_url }]) => help_url);
  return [
    `## ${name}`,
    [schema.description, aliases.length > 0 && `Also answers to ${aliases.map(code).join(', ')}.`]
      .filter(Boolean)
      .join(' '),
    twin === plugin ? keyTable(schema) : `Its keys are those of [${twin.name}](#${twin.name}).`,
    links.map(([key, { help_url }]) => `For ${code(key)}, see <${help_url}>.`).join(' '),
    routeSchema && [`In a route's ${code('then.config')}:`, keyTable(routeSchema)],
    types && `Event types: ${types.map(code).join(', ')}.`,
    kinds?.length > 0 && `Kinds (${code('provenance.platform_event')}): ${kinds.map(code).join(', ')}.`,
    twin === plugin && samples.map(sampleBlock),
  ];
}

function sampleBlock({ type = 'resource.changed', provenance, payload }) {
  const lines = Object.entries({ type, provenance, payload }).map(
    ([key, value]) => `  "${key}": ${JSON.stringify(value)}`,
  );
  const summary = `<summary>Sample: ${provenance.platform_event ?? type}</summary>`;
  return `<details>${summary}\n\n\`\`\`json\n{\n${lines.join(',\n')}\n}\n\`\`\`\n\n</details>`;
}

function keyTable(schema) {
  const rows = keyRows(schema, '').map(
    (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`,
  );
  return rows.length > 0
    ? ['| Key | Type | Default | Meaning |', '|---|---|---|---|', ...rows].join('\n')
    : 'It has no keys.';
}

function keyRows({ properties = {}, required = [] }, prefix) {
  return Object.entries(properties).flatMap(([key, each]) => {
    const path = prefix + key;
    if (!each.description) throw new Error(`The key ${path} has no description`);
    const shown = typeof each.default === 'string' ? each.default : JSON.stringify(each.default);
    const fallback = required.includes(key)
      ? 'required'
      : ['{}', '[]', '', undefined].includes(shown)
        ? ''
        : code(shown);
    const inner = [...keyRows(each, `${path}.`), ...keyRows(each.items ?? {}, `${path}[].`)];
    const named =
      typeof each.additionalProperties === 'object' ? keyRows(each.additionalProperties, `${path}.<name>.`) : [];
    return [[code(path), typeOf(each), fallback, each.description.replaceAll('\n', ' ')], ...inner, ...named];
  });
}

function typeOf({ type = [], format, items, enum: choices, 'x-secret': secret }) {
  if (secret) return 'secret';
  if (choices) return choices.map(code).join(', ');
  const names = [type].flat().flatMap((each) => {
    if (each === 'string' && format) return FORMAT_NAMES[format] ?? format;
    if (each === 'array' && (items?.enum || items?.format)) return `list of ${typeOf(items)}`;
    return (each in TYPE_NAMES ? TYPE_NAMES[each] : each) ?? [];
  });
  return names.join(' or ') || 'any';
}
