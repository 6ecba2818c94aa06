/** Where each agent keeps its hooks. Both use one layout for them. */
export const AGENTS = {
  'claude-code': {
    command: 'claude-code-stop',
    folder: '.claude',
    folderVariable: 'CLAUDE_CONFIG_DIR',
    userFile: 'settings.json',
    // The command holds paths of this machine, so it stays out of the settings that a team shares.
    projectFile: 'settings.local.json',
    turnEvents: ['Stop', 'StopFailure'],
    sessionEvents: ['SessionStart', 'SessionEnd'],
  },
  codex: {
    command: 'codex-stop',
    folder: '.codex',
    folderVariable: 'CODEX_HOME',
    userFile: 'hooks.json',
    projectFile: 'hooks.json',
    turnEvents: ['Stop'],
    sessionEvents: ['SessionStart', 'SessionEnd'],
  },
} as const;

export type AgentName = keyof typeof AGENTS;
