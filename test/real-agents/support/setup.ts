import { networkInterfaces } from 'node:os';

const hasNetwork = Object.keys(networkInterfaces()).some((name) => name !== 'lo');
if (hasNetwork || !process.env.TEST_AGENTS) {
  throw new Error('Run these tests with "npm run test:agents", which keeps the agents off the network.');
}
