import { startPostgres } from '../../scripts/lib/postgres.mjs';

/** One server for the whole run: the given one, or else a throwaway. */
export default async function setup({ provide }) {
  const given = process.env.ORGLOOP_TEST_POSTGRES;
  const server = given ? { url: given } : await startPostgres(['max_connections=200']);
  provide('postgres', server.url);
  return server.remove;
}
