// The thread in which jq runs. The WebAssembly build has no access to real files or variables.
import { readFileSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import type { JqCall } from './jq-worker';

// Its ES module needs `import.meta`, which this bundle lacks.
const { loadJq } = require('jq-wasm') as typeof import('jq-wasm');

// The runtime prints a line of its own before it throws for lack of memory.
console.error = () => {};

void loadJq({ wasmBinary: readFileSync(`${__dirname}/jq.wasm`) }).then((jq) => {
  parentPort?.on('message', ({ program, input }: JqCall) => {
    const { stdout, stderr, exitCode } = jq.raw(input, program, ['--compact-output', '--']);
    parentPort?.postMessage({ stdout, stderr: stderr.slice(-2000), exitCode });
  });
  parentPort?.postMessage('ready');
});
