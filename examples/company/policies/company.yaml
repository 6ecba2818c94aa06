# Guard this folder with CODEOWNERS. Whatever a team changes, these hold in both environments.
policies:
  - name: forged-requests-wake-nobody
    never:
      when: { unsigned: true }
      reaches: { actor: "*" }

  - name: the-payments-agent-gets-only-payments
    description: Its credentials reach the payment systems.
    only:
      when: { source: github, filter: { payload.repository.full_name: acme/payments } }
      reaches: { actor: team.payments.agent }

  - name: team-routes-say-what-they-do
    require:
      of: route.team.*
      schema: { required: [description, with] }
