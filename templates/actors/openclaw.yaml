actors:
  - id: __name__
    connector: openclaw
    config:
      agent_id: engineering
      auth_token_env: ${OPENCLAW_WEBHOOK_TOKEN} # The token for hooks in OpenClaw's config
