// Finds out how the server can be reached, and that it can be used, before any setting is changed on it.
import { Client } from 'pg';
import { distinct } from '../../base/collections';
import { messageOf, UserError } from '../../base/errors';
import { CONNECT_MS } from './connections';
import { describeUrl, urlsToTry } from './url';

/** Gives the URL for every later connection. */
export async function checkServer(url: string): Promise<string> {
  const failures: unknown[] = [];
  for (const candidate of urlsToTry(url)) {
    const client = await connect(candidate).catch((error: unknown) => void failures.push(error));
    if (client) {
      if (!(await sharesSessions(client, candidate).finally(() => client.end()))) return candidate;
      throw new UserError(
        'store-pooled',
        `${describeUrl(url)} is behind a pooler in transaction mode, such as PgBouncer`,
        'A daemon needs sessions of its own. Connect to the server directly, or set pool_mode = session for this database.',
      );
    }
    if (isUnanswered(failures.at(-1))) break;
  }
  const messages = distinct(failures.map(messageOf));
  // That the server has no TLS explains nothing when it has then refused a plain connection too.
  const causes = messages.length > 1 ? messages.filter((each) => !/does not support SSL/.test(each)) : messages;
  throw new Error(causes.join('; '));
}

/** What to do about a first connection that failed. */
export function helpFor(error: unknown): string {
  const message = messageOf(error);
  if (/password/.test(message)) return 'Check the user, and the password in the URL or in PGPASSWORD.';
  if (/certificate|ENOENT/.test(message))
    return "Use the host name in the server's certificate, and name the file of its authority with sslrootcert in the URL.";
  if (/no encryption|SSL off/.test(message)) return 'If the server takes only TLS, put sslmode=verify-full in the URL.';
  if (/does not support SSL/.test(message)) return 'Turn TLS on in the server, or put sslmode=prefer in the URL.';
  return 'Check that the server runs and has that database, and that the user may create a schema in it.';
}

async function connect(url: string): Promise<Client> {
  const client = new Client({ connectionString: url, connectionTimeoutMillis: CONNECT_MS, query_timeout: CONNECT_MS });
  // The statement under way, or the next one, fails with the same error.
  client.on('error', () => {});
  try {
    return await client.connect();
  } catch (error) {
    client.connection.stream.destroy();
    throw error;
  }
}

/** The server was never asked, so another kind of connection would fare no better. */
function isUnanswered(error: unknown): boolean {
  return /\b(ECONNREFUSED|ENOTFOUND|ENOENT|EACCES|timeout)\b/.test(messageOf(error));
}

/**
 * No pooler tells a client its mode, so two clients take turns to ask which server process serves them. With sessions
 * of their own, each always has the same one, and never the other's.
 */
async function sharesSessions(first: Client, url: string): Promise<boolean> {
  const own = await processOf(first);
  // A server announces its process at the start of a connection, where a pooler announces a number of its own.
  if (own === (first as Client & { processID: number }).processID) return false;
  const second = await connect(url);
  try {
    const other = await processOf(second);
    if (other === own) return true;
    for (let round = 0; round < 4; round++) {
      if ((await processOf(second)) !== other || (await processOf(first)) !== own) return true;
    }
    return false;
  } finally {
    await second.end();
  }
}

async function processOf(client: Client): Promise<number> {
  return (await client.query('SELECT pg_backend_pid() AS pid')).rows[0].pid;
}
