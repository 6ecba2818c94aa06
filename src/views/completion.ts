import type { Command } from '@oclif/core/command';
import { distinct, obtain } from '../base/collections';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;

/** The script holds every word itself, so that pressing Tab starts no program. */
export function completionScript(shell: (typeof SHELLS)[number], commands: readonly Command.Loadable[]): string {
  const words = wordsAfter(commands);
  if (shell === 'fish') return fishScript(words);
  const cases = [...words].map(([path, next]) => `    '${path}') echo '${distinct(next).join(' ')}' ;;`);
  return `${shell === 'zsh' ? 'autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n' : ''}_orgloop_words() {
  case "$1" in
${cases.join('\n')}
  esac
}
_orgloop() {
  local word topic='' offered='' before="\${COMP_WORDS[COMP_CWORD-1]}"
  for word in "\${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    [[ $word != -* && -n $(_orgloop_words "\${topic:+$topic }$word") ]] && topic="\${topic:+$topic }$word"
  done
  offered=$(_orgloop_words "$topic $before")
  COMPREPLY=($(compgen -W "\${offered:-$(_orgloop_words "$topic")}" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _orgloop orgloop`;
}

/** By what has been typed (a command, or a command and a flag): the words that may follow. */
function wordsAfter(commands: readonly Command.Loadable[]): Map<string, string[]> {
  const words = new Map<string, string[]>();
  const offer = (path: string, next: readonly string[]): void => void obtain(words, path, () => []).push(...next);
  for (const { id, args, flags } of commands) {
    const [topic = '', sub] = id.split(' ');
    offer('', [topic]);
    if (sub) offer(topic, [sub]);
    const shown = Object.values(flags).filter(({ hidden }) => !hidden);
    offer(id, [...(Object.values(args)[0]?.options ?? []), ...shown.map(({ name }) => `--${name}`), '--help']);
    for (const flag of shown) if (flag.type === 'option' && flag.options) offer(`${id} --${flag.name}`, flag.options);
  }
  return words;
}

function fishScript(words: Map<string, string[]>): string {
  const lines = [...words].map(([path, next]) => {
    const steps = path.split(' ').filter(Boolean);
    const flag = steps.at(-1)?.startsWith('--') ? steps.pop() : undefined;
    const when =
      steps.length === 0
        ? '__fish_use_subcommand'
        : steps.map((step) => `__fish_seen_subcommand_from ${step}`).join('; and ');
    const how = flag ? `-l ${flag.slice(2)} -x ` : steps.length === 0 ? '-f ' : '';
    return `complete -c orgloop -n '${when}' ${how}-a '${distinct(next).join(' ')}'`;
  });
  return lines.join('\n');
}
