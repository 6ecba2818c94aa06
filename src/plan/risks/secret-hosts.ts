// Finds secrets that were in use already and are now sent somewhere else.
import { isObject } from '../../base/json';
import { type Address, addressOf } from '../../graph/address';
import { allNodes, findNode, type Graph } from '../../graph/graph';
import type { RiskNote } from '../../graph/risk';
import { isLiteralName, referencesIn } from '../../graph/variables';
import { masked } from '../fields';
import type { RiskContext } from './rule';

const URL_KEY = /(^|_)(url|endpoint|host)$/i;
const URLS = /\b[a-z]{2,10}:\/\/\S+/gi;

interface Flow {
  address: Address;
  secret: string;
  /** The host is as the YAML has it, so it may be or hold a variable. */
  host: string;
  /** The secret is sent without TLS. */
  plain: boolean;
}

export function secretHosts({ diff, facts, variables }: RiskContext): RiskNote[] {
  if (diff.nodes.length === 0) return [];
  const { applied, desired, redirected } = diff;
  const secrets = new Set(allNodes(applied).flatMap((spec) => (spec.kind === 'route' ? [] : facts.secrets(spec))));
  if (secrets.size === 0) return [];
  const keyOf = ({ secret, host }: Flow): string => `${secret} ${host}`;
  const oldFlows = flowsOf(applied, secrets);
  const known = new Set(oldFlows.map(keyOf));
  const knownPlain = new Set(oldFlows.filter(({ plain }) => plain).map(keyOf));
  const notes = new Map<string, RiskNote>();
  for (const flow of flowsOf(desired, secrets)) {
    const { address, secret, host, plain } = flow;
    const key = keyOf(flow);
    const changed = referencesIn(host).find(({ name }) => redirected.has(name));
    let outcome: string;
    if (!known.has(key)) outcome = `now goes to another host: ${masked(host)}`;
    else if (changed) outcome = `may now go to another host, since ${changed.name} has another value`;
    else if (plain && !knownPlain.has(key)) outcome = `now goes to ${masked(host)} without TLS`;
    else continue;
    const subject = isLiteralName(secret) ? 'A secret written in the YAML' : `The secret ${secret}`;
    const identity = [`\${${secret}}`, host, plain, changed && variables[changed.name]];
    notes.set(`${address} ${key}`, { code: 'secret-host', address, message: `${subject} ${outcome}`, identity });
  }
  return [...notes.values()];
}

/**
 * A secret counts wherever in a node it is used: one that is put into a body is sent to the host too. A URL under any
 * other key, such as a repository's or one in a command, gets only the secrets that are written into it.
 */
function flowsOf(graph: Graph, secrets: ReadonlySet<string>): Flow[] {
  const secretsIn = (value: unknown): string[] =>
    referencesIn(value).flatMap(({ name }) => (secrets.has(name) ? [name] : []));
  return allNodes(graph).flatMap((spec) => {
    const config = spec.kind === 'route' ? spec.then.config : spec.config;
    const used = secretsIn(config);
    if (used.length === 0) return [];
    const sender = spec.kind === 'route' ? findNode(graph, 'actor', spec.then.actor) : spec;
    const sent = [
      ...textsIn(sender?.config).flatMap(([key, url]) => (URL_KEY.test(key) ? [{ url, names: used }] : [])),
      ...textsIn(config).flatMap(([, text]) => (text.match(URLS) ?? []).map((url) => ({ url, names: secretsIn(url) }))),
    ];
    return sent.flatMap(({ url, names }) => {
      const place = { address: addressOf(spec), host: hostOf(url), plain: /^http:/i.test(url) };
      // When the whole URL is the secret, as with a Slack webhook, no other host gets it.
      return names.flatMap((secret) => (place.host === `\${${secret}}` ? [] : [{ ...place, secret }]));
    });
  });
}

function textsIn(value: unknown, key = ''): [key: string, text: string][] {
  if (typeof value === 'string') return [[key, value]];
  if (Array.isArray(value)) return value.flatMap((member) => textsIn(member, key));
  return isObject(value) ? Object.entries(value).flatMap(([name, member]) => textsIn(member, name)) : [];
}

function hostOf(url: string): string {
  if (!url.includes('${') && URL.canParse(url) && new URL(url).host) return new URL(url).host;
  // This takes all before the path. It steps over each reference, since a default inside one may hold slashes.
  const authority = /^(?:[a-z][\w+.-]*:\/\/)?((?:\$\$\{|\$\{[^}]*\}|[^/?#\\])*)/i.exec(url)?.[1] ?? url;
  return authority.replace(/^(?:\$\{[^}]*\}|[^${}])*@/, '');
}
