// The thread in which long queries run, on a connection of its own.
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../base/errors';
import { Connection } from './connection';
import type { Answer, Question } from './scanner';

const connection = new Connection(workerData as string, { readOnly: true });

parentPort?.on('message', (question: Question | undefined) => {
  if (question) return parentPort?.postMessage(answer(question));
  connection.native.close();
  parentPort?.close();
});

function answer({ text, parameters }: Question): Answer {
  try {
    return { rows: connection.all(text, parameters) };
  } catch (error) {
    return { failure: messageOf(error) };
  }
}
