import { COMMAND_IDS } from '../generated/command-ids';

/** A command line with the global flags, which may stand anywhere, taken out. */
export interface Invocation {
  /** The rest of the line, from the command's name on. */
  words: string[];
  /** The command that `words` name, by oclif's id, such as `queue:retry`. */
  command?: string;
  config?: string;
  environment?: string;
  /** For the audit trail. Only the commands that declare the flag take it. */
  message?: string;
  json: boolean;
  quiet: boolean;
  help: boolean;
  /** A global flag that takes a value, and was given none. */
  flagWithoutValue?: string;
}

export function readInvocation(argv: readonly string[]): Invocation {
  const invocation: Invocation = { words: [], json: false, quiet: false, help: false };
  const left = [...argv];
  let asksVersion = false;
  const valueOfFlag = (flag: string, attached: string | undefined): string | undefined => {
    const value = attached ?? left.shift();
    if (!value) invocation.flagWithoutValue ??= flag;
    return value;
  };
  for (let word = left.shift(); word !== undefined; word = left.shift()) {
    const [flag = word, attached] = word.startsWith('--') ? word.split(/=(.*)/s) : [];
    if (word === '--') invocation.words.push(word, ...left.splice(0));
    else if (flag === '-c' || flag === '--config') invocation.config = valueOfFlag(flag, attached);
    else if (flag === '-e' || flag === '--environment') invocation.environment = valueOfFlag(flag, attached);
    else if (flag === '-m' || flag === '--message') invocation.message = valueOfFlag(flag, attached);
    // An inbox's key may come from a payload and look like a flag. Behind a space, oclif takes it for a value.
    else if (flag === '--key' && invocation.words[0] === 'inbox')
      invocation.words.push(flag, ` ${valueOfFlag(flag, attached) ?? ''}`);
    // OrgLoop 0.7.9 takes these two and does nothing with them; scripts written for it still pass them.
    else if (flag === '-w' || flag === '--workspace') valueOfFlag(flag, attached);
    else if (word === '-v' || word === '--verbose') continue;
    else if (word === '--json') invocation.json = true;
    else if (word === '--quiet') invocation.quiet = true;
    else if (word === '-h' || word === '--help') invocation.help = true;
    else if (word === '-V' || word === '--version') asksVersion = true;
    else invocation.words.push(word);
  }
  if (invocation.words[0] === 'help') {
    invocation.help = true;
    invocation.words.shift();
  }
  if (asksVersion) invocation.words = ['version'];
  invocation.command = commandNamedBy(invocation.words);
  return invocation;
}

function commandNamedBy([first = '', second]: readonly string[]): string | undefined {
  if (first.includes(':')) return undefined;
  return [`${first}:${second}`, first].find((id) => COMMAND_IDS.includes(id));
}
