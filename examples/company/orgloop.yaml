# Six teams share one module, and run it in two environments. README.md says how to try it.
metadata:
  name: company

inputs:
  budget:
    type: string
    description: How often each team's reviews may wake its agent.
  paging:
    type: boolean
    description: Whether alerts reach the agent that is on call.
    default: true

# A merge is applied in this order.
environments:
  staging:
    inputs: { budget: 5/1h, paging: false }
  prod:
    inputs: { budget: 50/1h }

# Only the daemons read these, each on its own machine.
variables:
  GITHUB_WEBHOOK_SECRET: { file: "${SECRETS_DIR:-/run/secrets/orgloop}/github-webhook-secret" }
  ALERTS_TOKEN: { file: "${SECRETS_DIR:-/run/secrets/orgloop}/alerts-token" }
  AGENTS_TOKEN: { file: "${SECRETS_DIR:-/run/secrets/orgloop}/agents-token" }

sources:
  - id: github
    connector: webhook
    config:
      preset: github
      secret: ${GITHUB_WEBHOOK_SECRET}
  - id: alerts
    connector: webhook
    enabled: ${inputs.paging}
    config:
      preset: bearer
      secret: ${ALERTS_TOKEN}
      event_type_field: status

actors:
  - id: on-call
    connector: webhook
    enabled: ${inputs.paging}
    config:
      url: ${AGENTS_URL}/on-call
      auth: { type: bearer, token: "${AGENTS_TOKEN}" }

routes:
  - name: outages
    description: A critical alert wakes the agent that is on call.
    enabled: ${inputs.paging}
    when:
      source: alerts
      kinds: [firing]
      filter: { payload.commonLabels.severity: critical }
    then: { actor: on-call }
    with: { prompt_file: prompts/outage.md }

modules:
  - name: team
    source: ./modules/team
    inputs:
      budget: ${inputs.budget}
      token: ${AGENTS_TOKEN}
    for_each:
      data: { team: data }
      mobile: { team: mobile, cooldown: 30m }
      payments: { team: payments }
      platform: { team: platform }
      search: { team: search }
      web: { team: web }
