// The thread in which long queries run, on a connection of its own.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../base/errors';
import { Connection } from './connection';
import type { ScanReply, ScanRequest } from './scanner';

const connection = new Connection(workerData as string, { readOnly: true });

parentPort?.on('message', (request: ScanRequest | undefined) => {
  if (request) return parentPort?.postMessage(replyTo(request));
  connection.native.close();
  parentPort?.close();
});

function replyTo({ text, parameters }: ScanRequest): ScanReply {
  try {
    return { rows: connection.all(text, parameters) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
