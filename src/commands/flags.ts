// Flags that several commands share.
import * as Args from '@oclif/core/args';
import * as Flags from '@oclif/core/flags';
import { UserError } from '../base/errors';
import { parseDuration } from '../base/units';

export const durationFlag = Flags.custom<number>({
  helpValue: '<duration>',
  parse: async (text) => parseDuration(text),
});

export const nameFlag = Flags.custom<string>({ helpValue: '<name>' });

export const countFlag = Flags.custom<number>({
  helpValue: '<n>',
  async parse(text) {
    if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
    throw new UserError('usage', `"${text}" is not a positive whole number`);
  },
});

/** For every command that changes the daemon. `cli` takes its value off the line, and it reaches the daemon through the host. */
export const messageFlag = Flags.string({ char: 'm', summary: 'Say why, for the audit trail', helpValue: '<text>' });

/** Picks work out of the queues. */
export const selection = {
  args: { ids: Args.string({ description: 'Wake or event ids', multiple: true }) },
  flags: {
    actor: nameFlag({ summary: 'Only what is bound for this actor' }),
    route: nameFlag({ summary: 'Only what is on this route' }),
  },
  all: Flags.boolean({ summary: 'Everything that the command applies to' }),
};

/** Names actors or routes: `actor NAME`, `actor.NAME`, `--actor NAME`, the name alone, or a pattern for any of them. */
export const nodeSelection = {
  args: {
    node: Args.string({
      description: 'A name, an address, a glob or a module; or "actor" or "route", followed by a name',
    }),
    name: Args.string({ hidden: true }),
  },
  flags: { actor: nameFlag({ summary: 'An actor' }), route: nameFlag({ summary: 'A route' }) },
};

export const serviceNameFlag = nameFlag({
  summary: "The service's name, for a machine with several projects. Default: orgloop, or orgloop-ENVIRONMENT",
});

/** No key starts with a space, so the one that `readInvocation` puts in front of it can be taken off again. */
export const inboxKeyFlag = Flags.custom<string>({ helpValue: '<key>', parse: async (text) => text.trimStart() });
