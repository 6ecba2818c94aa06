import { UserError } from '../base/errors';

/** A command line with the global flags, which may stand anywhere, taken out. */
export interface Invocation {
  words: string[];
  config?: string;
  json: boolean;
  quiet: boolean;
  help: boolean;
  version: boolean;
}

export function readInvocation(argv: readonly string[]): Invocation {
  const invocation: Invocation = { words: [], json: false, quiet: false, help: false, version: false };
  const left = [...argv];
  const valueOfFlag = (flag: string, attached: string | undefined): string => {
    const value = attached ?? left.shift();
    if (!value) throw new UserError('usage', `Flag ${flag} expects a value`);
    return value;
  };
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    const [flag = word, attached] = word.startsWith('--') ? word.split(/=(.*)/s) : [];
    if (word === '--') invocation.words.push(word, ...left.splice(0));
    else if (flag === '-c' || flag === '--config') invocation.config = valueOfFlag(flag, attached);
    // OrgLoop 0.7.9 takes these two and does nothing with them; scripts written for it still pass them.
    else if (flag === '-w' || flag === '--workspace') valueOfFlag(flag, attached);
    else if (word === '-v' || word === '--verbose') continue;
    else if (word === '--json') invocation.json = true;
    else if (word === '--quiet') invocation.quiet = true;
    else if (word === '-h' || word === '--help') invocation.help = true;
    else if (word === '-V' || word === '--version') invocation.version = true;
    else invocation.words.push(word);
  }
  return invocation;
}
