import { bundledFile, importFile } from '../../base/bundle';
import type { Host } from '../host';
import { runToolsClient } from './client';

/** Serves the run's tools on standard input and output, until the agent closes them. */
export async function serveMcp(host: Host): Promise<void> {
  const tools = runToolsClient(host);
  // The SDK is a bundle of its own, so that no other command has to read it.
  const { default: server } = await importFile<{ default: typeof import('./mcp.entry') }>(bundledFile('mcp.cjs'));
  server.serve(tools, host.version);
}
