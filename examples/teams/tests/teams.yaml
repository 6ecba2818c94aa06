tests:
  - name: a payments review wakes the specialist, once
    events:
      - &review
        source: team.payments.inbound
        provenance: { platform_event: review.submitted }
        payload: { repo: acme/payments, review_id: 7 }
      - *review
    expect:
      - { actor: payments-specialist, wakes: 1 }
      - { actor: engineering, wakes: 0 }

  - name: bots wake nobody
    events:
      - source: team.search.inbound
        provenance: { platform_event: review.submitted }
        payload: { repo: acme/search, review_id: 8, sender: { type: Bot } }
    expect:
      - { route: team.search.reviews, wakes: 0 }

  - name: three failed builds are two wakes
    events:
      - &failure
        source: team.mobile.inbound
        provenance: { platform_event: build.failed }
        payload: { repo: acme/mobile }
      - { <<: *failure, at: 1m }
      - { <<: *failure, at: 2m }
    expect:
      - { route: team.mobile.builds, wakes: 2 }
