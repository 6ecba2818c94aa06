# validate, plan and apply prove these for every event that could come, whatever a team changes in the module.
policies:
  - name: the-specialist-gets-only-payments
    description: Its credentials reach the payment systems.
    only:
      when: { source: team.payments.inbound, filter: { payload.repo: acme/payments } }
      reaches: { actor: payments-specialist }

  - name: reviews-by-bots-wake-nobody
    never:
      when: { kinds: [review.submitted], filter: { payload.sender.type: Bot } }
      reaches: { actor: "*" }

  - name: failed-payment-builds-are-seen
    always:
      when: { source: team.payments.inbound, kinds: [build.failed], filter: { payload.repo: acme/payments } }
      reaches: { actor: payments-specialist }

  - name: team-routes-have-prompts
    require:
      of: route.team.*
      schema: { required: [with] }
