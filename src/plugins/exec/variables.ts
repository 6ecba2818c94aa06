// Which of the daemon's variables each preset's agent gets. The plan shows these lists, so they are kept light.
import type { ExecConfig } from '../../generated/actor-exec';

export type PresetName = NonNullable<ExecConfig['preset']>;

/** A name that ends in `*` stands for all that begin so. With `if`, they are passed only when that variable is set. */
export interface VariableGroup {
  names: string[];
  if?: string;
}

/** The proxy, the certificate authorities, and where settings are kept. */
export const COMMON_VARIABLES = [
  'HTTP_PROXY',
  'HTTPS_PROXY',
  'ALL_PROXY',
  'NO_PROXY',
  'http_proxy',
  'https_proxy',
  'all_proxy',
  'no_proxy',
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_*',
  'XDG_*',
];

const GOOGLE = ['GOOGLE_APPLICATION_CREDENTIALS', 'GOOGLE_CLOUD_PROJECT', 'CLOUD_ML_REGION', 'VERTEX_*'];

/** A cloud's credentials open much more than a model, so they are passed only to an agent that uses that cloud. */
export const AGENT_VARIABLES: Record<PresetName, VariableGroup[]> = {
  claude: [
    { names: ['ANTHROPIC_*', 'CLAUDE_CODE_*', 'CLAUDE_CONFIG_DIR', 'DISABLE_*'] },
    { names: ['AWS_*'], if: 'CLAUDE_CODE_USE_BEDROCK' },
    { names: GOOGLE, if: 'CLAUDE_CODE_USE_VERTEX' },
    { names: ['AZURE_*'], if: 'CLAUDE_CODE_USE_FOUNDRY' },
  ],
  codex: [{ names: ['CODEX_*', 'OPENAI_*', 'AZURE_OPENAI_*'] }],
  opencode: [
    {
      names: [
        'OPENCODE_*',
        'ANTHROPIC_*',
        'OPENAI_*',
        'OPENROUTER_API_KEY',
        'GEMINI_API_KEY',
        'AWS_BEARER_TOKEN_BEDROCK',
      ],
    },
  ],
};
