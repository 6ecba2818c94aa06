import { UserError } from '../../base/errors';
import { didYouMean } from '../../base/suggest';
import { checkTemplate } from '../../base/template';
import type { WebhookActorConfig } from '../../generated/actor-webhook';
import { checkToken } from '../../sdk/http/token';
import type { Problem } from '../../sdk/schema';
import { ROOTS, rootsIn, stringsIn, usesEvents } from './body-template';

const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const MANAGED_HEADER = /^(content-length|transfer-encoding|keep-alive|upgrade|expect)$/i;
const CONTROL_CHARACTER = /[^\P{Cc}\t]/u;

export function checkActor({ headers = {}, auth, body_template }: WebhookActorConfig): Problem[] {
  return [
    ...Object.entries(headers).flatMap(([name, value]) => checkHeader(name, String(value))),
    ...(auth ? checkAuth(auth) : []),
    ...stringsIn(body_template, ['body_template']).flatMap(([text, path]) => checkPlaceholders(text, path)),
  ];
}

export function checkBatch({ body_template }: WebhookActorConfig): Pick<Problem, 'message' | 'help'> | undefined {
  if (!body_template || usesEvents(body_template)) return undefined;
  return {
    message: "The actor's body_template has no {{events}}, so it would send only the newest event of each wake",
    help: 'Add {{events}} to the template, or remove "mode".',
  };
}

function checkHeader(name: string, value: string): Problem[] {
  const path = ['headers', name];
  if (!HEADER_NAME.test(name)) return [{ path, onKey: true, message: `"${name}" is not a header name` }];
  if (MANAGED_HEADER.test(name)) return [{ path, message: `"${name}" is set by the connection`, help: 'Remove it.' }];
  return checkHeaderValue(value, path);
}

function checkHeaderValue(value: string, path: string[]): Problem[] {
  if (!CONTROL_CHARACTER.test(value)) return [];
  return [{ path, message: 'A header cannot hold a line break or another control character' }];
}

function checkAuth({ type, ...given }: NonNullable<WebhookActorConfig['auth']>): Problem[] {
  const takes = type === 'bearer' ? ['token', 'token_command', 'token_ttl'] : ['username', 'password'];
  const problems = checkHeaderValue(given.token ?? '', ['auth', 'token']);
  for (const problem of checkToken(given, 'token', { required: false })) {
    problems.push({ ...problem, path: ['auth', ...problem.path] });
  }
  for (const key of Object.keys(given).filter((each) => !takes.includes(each))) {
    problems.push({ path: ['auth', key], severity: 'warning', message: `${type} authentication has no "${key}"` });
  }
  if (!Object.entries(given).some(([key, value]) => takes.includes(key) && value)) {
    const message = `${type} authentication has no "${takes[0]}", so no Authorization header is sent`;
    problems.push({ path: ['auth'], severity: 'warning', message });
  }
  return problems;
}

function checkPlaceholders(text: string, path: Problem['path']): Problem[] {
  try {
    checkTemplate(text);
    return rootsIn(text)
      .filter((root) => !ROOTS.includes(root))
      .map((root) => ({
        path,
        severity: 'warning',
        message: `A placeholder that starts with "${root}" is always empty here`,
        help: didYouMean(root, ROOTS) ?? `Start it with one of ${ROOTS.join(', ')}, as in {{event.payload.title}}.`,
      }));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (error.code === 'bad-path') return [{ path, code: error.code, message: error.message, help: error.help }];
    return [{ path, message: error.message, help: 'A placeholder is one dot path, as in {{event.payload.title}}.' }];
  }
}
