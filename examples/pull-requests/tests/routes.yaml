tests:
  - name: each pull request's comment wakes the engineer
    events:
      - source: github
        provenance: &team { platform_event: pull_request_review_comment, author_type: team_member }
        payload: { pr_number: 1 }
      - { source: github, provenance: *team, payload: { pr_number: 2 } }
      - { source: github, provenance: *team, payload: { pr_number: 3 } }
    expect:
      - { actor: engineer, at: 0s, wakes: 3 }

  - name: a stranger's comment waits for a person, and the team's does not wait for it
    events:
      - source: github
        provenance: &stranger { platform_event: pull_request_review_comment, author_type: external }
        payload: { pr_number: 1 }
      - { source: github, at: 1m, provenance: *team, payload: { pr_number: 1 } }
      - { approve: reviews, at: 1h }
    expect:
      - { route: reviews, at: 1m, match: { provenance.author_type: team_member }, wakes: 1 }
      - { route: reviews, at: 1h, match: { provenance.author_type: external }, wakes: 1 }

  - name: a merge ends what still waits
    events:
      - { source: github, provenance: *stranger, payload: { pr_number: 1 } }
      - { source: github, at: 1m, provenance: { platform_event: pull_request.merged }, payload: { pr_number: 1 } }
    expect:
      - { route: reviews, wakes: 0, unapproved: 0 }

  - name: past $20 the rest waits for the next day
    costs: { engineer: 5 }
    events:
      - { source: github, repeat: 6, provenance: *team, payload: { pr_number: 1 } }
    expect:
      - { actor: engineer, at: 0s, wakes: 4 }
      - { actor: engineer, at: 1d, wakes: 2 }
