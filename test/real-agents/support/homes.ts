// What each agent needs in order to use the scripted model, and to give up quickly when that fails.

export const KEYS = { anthropic: 'sk-ant-made-up-0123456789', openai: 'sk-made-up-0123456789' };

/** The variables that a user would put in `.env`. */
export function variablesFor(model) {
  return {
    ANTHROPIC_API_KEY: KEYS.anthropic,
    ANTHROPIC_BASE_URL: model.url,
    OPENAI_API_KEY: KEYS.openai,
    CLAUDE_CODE_MAX_RETRIES: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_TELEMETRY: '1',
    DISABLE_ERROR_REPORTING: '1',
    DISABLE_AUTOUPDATER: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  };
}

/** The agents' own settings, by their paths in the home folder. */
export function homeFilesFor(model) {
  return {
    '.codex/config.toml': [
      'check_for_update_on_startup = false',
      'analytics.enabled = false',
      'feedback.enabled = false',
      'model_provider = "scripted"',
      '[model_providers.scripted]',
      'name = "scripted"',
      `base_url = "${model.url}/v1"`,
      'requires_openai_auth = true',
      'request_max_retries = 0',
      'stream_max_retries = 1',
      '',
    ].join('\n'),
    '.config/opencode/opencode.json': JSON.stringify({
      model: 'anthropic/claude-sonnet-4-5',
      provider: { anthropic: { options: { baseURL: `${model.url}/v1` } } },
    }),
  };
}
