# These run for each team, in each environment.
tests:
  - name: two reviews are two wakes
    until: 2m
    events:
      - &review
        source: github
        provenance: { platform_event: pull_request_review.submitted }
        payload:
          repository: { full_name: "acme/${inputs.team}" }
          review: { author_association: MEMBER }
      - { <<: *review, at: 1m }
    expect:
      - { route: reviews, wakes: 2 }

  - name: three failed builds are two wakes
    events:
      - &failure
        source: github
        provenance: { platform_event: workflow_run.completed }
        payload:
          repository: { full_name: "acme/${inputs.team}" }
          workflow_run: { conclusion: failure }
      - { <<: *failure, at: 1m }
      - { <<: *failure, at: 2m }
    expect:
      - { route: builds, wakes: 2 }
