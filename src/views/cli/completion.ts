import type { Command } from '@oclif/core/command';
import { distinct, obtain } from '../../base/collections';

export const SHELLS = ['bash', 'zsh', 'fish'] as const;

/** The script holds every word itself, so that pressing Tab starts no program. */
export function completionScript(shell: (typeof SHELLS)[number], commands: readonly Command.Loadable[]): string {
  const words = wordsAfter(commands);
  if (shell === 'fish') return fishScript(words);
  const cases = [...words].map(([path, next]) => `    '${path}') printf %s '${next.join(' ')}' ;;`);
  return `${shell === 'zsh' ? 'autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n' : ''}_orgloop_words() {
  case "$1" in
${cases.join('\n')}
  esac
}
_orgloop() {
  local word topic='' offered='' before="\${COMP_WORDS[COMP_CWORD-1]}" current="\${COMP_WORDS[COMP_CWORD]}"
  for word in "\${COMP_WORDS[@]:1:$((COMP_CWORD - 1))}"; do
    [[ $word != -* && -n $(_orgloop_words "\${topic:+$topic }$word") ]] && topic="\${topic:+$topic }$word"
  done
  offered=$(_orgloop_words "$topic $before")
  [[ -n $offered ]] || offered=$(_orgloop_words "$topic")
  # Flags are offered only after a dash, so that files are offered where nothing else is.
  [[ $current == -* ]] || offered="\${offered%%--*}"
  COMPREPLY=($(compgen -W "$offered" -- "$current"))
}
complete -o default -F _orgloop orgloop`;
}

/** By what has been typed (a command, or a command and a flag): the words that may follow, flags last. */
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
  const isFlag = (word: string): number => Number(word.startsWith('--'));
  offer('', ['--help', '--version']);
  return new Map([...words].map(([path, next]) => [path, distinct(next).sort((a, b) => isFlag(a) - isFlag(b))]));
}

function fishScript(words: Map<string, string[]>): string {
  const cases = [...words].map(([path, next]) => `    case '${path}'; string split ' ' -- '${next.join(' ')}'`);
  return `function __orgloop_words
  switch "$argv"
${cases.join('\n')}
  end
end
function __orgloop
  set -l typed (commandline -opc)
  set -l topic
  for word in (string match -v -- '-*' $typed[2..-1])
    count (__orgloop_words $topic $word) >/dev/null; and set -a topic $word
  end
  set -l offered (__orgloop_words $topic $typed[-1])
  set -q offered[1]; or set offered (__orgloop_words $topic)
  string match -q -- '-*' (commandline -ct); or set offered (string match -v -- '-*' $offered)
  set -q offered[1]; and printf '%s\\n' $offered; or __fish_complete_path (commandline -ct)
end
complete -c orgloop -f -a '(__orgloop)'`;
}
