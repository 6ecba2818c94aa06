tests:
  - name: a review and its comments share one wake
    events:
      - source: github
        provenance: { platform_event: pull_request.review_submitted, author_type: team_member }
        payload: { pr_number: 7, review_id: 1 }
      - source: github
        provenance: { platform_event: pull_request_review_comment, author_type: team_member }
        payload: { pr_number: 7, comment_id: 2 }
    expect:
      - { route: pr-review, wakes: 1, events: 2 }

  - name: bots and outsiders wake nobody
    events:
      - source: github
        provenance: { platform_event: pull_request.review_submitted, author_type: bot }
        payload: { pr_number: 7 }
      - source: linear
        provenance: { platform_event: issue.created, author_type: external }
    expect:
      - { actor: engineering, wakes: 0 }

  - name: the first red build wakes at once, and the next two together
    events:
      - &red
        source: github
        provenance: { platform_event: workflow_run.completed, author_type: team_member }
        payload: { head_branch: main }
      - { <<: *red, at: 1m }
      - { <<: *red, at: 2m }
    expect:
      - { route: ci-failure, wakes: 2 }

  - name: a new ticket is triaged, and a change to one is not
    events:
      - source: linear
        provenance: { platform_event: issue.created, author_type: team_member }
      - source: linear
        provenance: { platform_event: issue.state_changed, author_type: team_member }
    expect:
      - { route: new-ticket, wakes: 1 }

  - name: a session is reviewed once, after its last turn
    events:
      - { source: claude-code, type: actor.stopped, payload: { session: { id: a } } }
      - { source: claude-code, type: actor.stopped, payload: { session: { id: a } }, at: 1m }
    expect:
      - { route: session-review, wakes: 1, events: 2 }
