// The questions of `init` on a terminal. Each is left out when a flag has answered it.
import { basename, resolve } from 'node:path';
import { messageOf, UserError } from '../base/errors';
import { oneLine } from '../base/text';
import type { AgentName } from '../services/hook/agents';
import { installHook } from '../services/hook/install';
import type { Host } from '../services/host';
import { CI_SYSTEMS } from '../services/scaffold/ci';
import { type InitOptions, initProject, type Scaffolded } from '../services/scaffold/init';
import { ACTOR_CONNECTORS, SOURCE_CONNECTORS, STARTERS } from '../services/scaffold/parts';
import { loadScreens } from '../views/screens/load';

const SUMMARIES: Record<string, string> = {
  webhook: 'Anything that can post JSON',
  github: 'Pull requests, reviews, issues and CI runs',
  linear: 'Issues and their comments',
  'coding-agent': 'The sessions of any coding agent',
  'claude-code': "Claude Code's sessions",
  codex: "Codex's sessions",
  opencode: "OpenCode's sessions",
  pi: "Pi's sessions",
  'pi-rust': 'The sessions of Pi in Rust',
  exec: 'A program on this machine, such as a coding agent',
  openclaw: 'An OpenClaw agent',
  slack: 'A Slack channel',
  pagerduty: 'Whoever is on call',
};
/** The agent whose hook feeds each kind of source. */
const HOOKED: Record<string, AgentName> = {
  'claude-code': 'claude-code',
  'coding-agent': 'claude-code',
  codex: 'codex',
};

export async function runWizard(host: Host, given: InitOptions): Promise<Scaffolded> {
  const options = await askOptions(host, given);
  const scaffolded = await initProject(host, options);
  const dir = resolve(host.cwd, options.dir ?? '.');
  for (const agent of new Set(options.connectors.flatMap((connector) => HOOKED[connector] ?? [])))
    await offerHook(host, dir, agent, scaffolded);
  // On a terminal there is a better way to fill in `.env` than by hand.
  const fillIn = { run: 'orgloop env', why: `fill in ${scaffolded.variables.join(', ')}` };
  return {
    ...scaffolded,
    commands: scaffolded.commands.map((each) => (each.run.startsWith('cp .env') ? fillIn : each)),
  };
}

async function askOptions(host: Host, given: InitOptions): Promise<InitOptions> {
  const { ask, choose } = await loadScreens();
  const pick = (question: string, values: string[], chosen: string): Promise<string[]> =>
    choose({
      question,
      chosen: [chosen],
      choices: values.map((value) => ({ value, summary: SUMMARIES[value] ?? '' })),
    });
  const fallback = oneLine(basename(resolve(host.cwd, given.dir ?? '.'))) || 'my-org';
  const name = given.name ?? (await ask({ question: 'What is the project called?', fallback }));
  const description =
    given.description ?? ((await ask({ question: 'What is it for?', notes: ['Enter skips this.'] })) || undefined);
  const connectors = [...given.connectors];
  if (connectors.length === 0) {
    const actors = ACTOR_CONNECTORS.filter((each) => !SOURCE_CONNECTORS.includes(each));
    connectors.push(...(await pick('Where do events come from?', SOURCE_CONNECTORS, STARTERS.source.connector)));
    connectors.push(...(await pick('Whom should they wake?', actors, STARTERS.actor.connector)));
  }
  if (given.ci) return { ...given, name, description, connectors };
  const pipelines = [
    { value: 'none', summary: '"orgloop init --ci" adds one later' },
    { value: 'github', summary: 'GitHub Actions: plan each pull request, and apply on merge' },
    { value: 'gitlab', summary: 'GitLab CI: plan each merge request, and apply on merge' },
  ];
  const [pipeline] = await choose({ question: 'Add a CI pipeline?', choices: pipelines });
  return { ...given, name, description, connectors, ci: CI_SYSTEMS.find((each) => each === pipeline) };
}

async function offerHook(
  host: Host,
  dir: string,
  agent: AgentName,
  { files, steps, commands }: Scaffolded,
): Promise<void> {
  const [where] = await (await loadScreens()).choose({
    question: `Install the hook through which ${agent} reports its sessions?`,
    choices: [
      { value: 'user', summary: 'In your own settings, for every session on this machine' },
      { value: 'folder', summary: "Only for sessions in the project's folder" },
      { value: 'later', summary: `With "orgloop hook install ${agent}"` },
    ],
  });
  const later = { run: `orgloop hook install ${agent}`, why: 'have it report its sessions' };
  if (where === 'later') return void commands.push(later);
  try {
    const { file } = await installHook(
      { ...host, config: dir },
      { agent, sessions: false, dir: where === 'folder' ? dir : undefined },
    );
    files.push({ path: file, action: 'updated' });
  } catch (error) {
    // The project is written by now, and what to do with it next must still be shown.
    if (!(error instanceof UserError)) throw error;
    steps.push(`The hook was not installed: ${oneLine(messageOf(error))}`);
    commands.push(later);
  }
}
