import { join } from 'node:path';
import { scratchDir } from '../support/project';
import { storeContract } from './contract';

storeContract(() => ({ path: join(scratchDir(), 'orgloop.db') }));
