inputs:
  team:
    type: string
    description: The team's name, which is also that of its repository.
  budget:
    type: string
    description: How often reviews may wake the agent.
  token:
    type: string
    description: What the agent's server takes as a bearer token.
  cooldown:
    type: string
    description: Build failures within this time of a wake share the next one.
    default: 5m

actors:
  - id: agent
    connector: webhook
    config:
      url: ${AGENTS_URL}/${inputs.team}
      auth: { type: bearer, token: "${inputs.token}" }

routes:
  - name: reviews
    description: A colleague's review wakes the team's agent.
    when:
      source: github
      kinds: [pull_request_review.submitted]
      filter:
        payload.repository.full_name: acme/${inputs.team}
        payload.review.author_association: [OWNER, MEMBER]
    then: { actor: agent }
    with: { prompt_file: prompts/review.md }
    wake:
      budget: ${inputs.budget}

  - name: builds
    description: Failed builds wake it too, several at a time.
    when:
      source: github
      kinds: [workflow_run.completed]
      filter:
        payload.repository.full_name: acme/${inputs.team}
        payload.workflow_run.conclusion: failure
    then: { actor: agent }
    with: { prompt_file: prompts/build.md }
    wake:
      mode: batch
      cooldown: ${inputs.cooldown}
