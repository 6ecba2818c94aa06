tests:
  - name: a draft is posted when it becomes ready, and only once
    events:
      - source: github
        provenance: { platform_event: pull_request.opened, author_type: team_member }
        payload: { pr_number: 7, draft: true }
      - &ready
        at: 10m
        source: github
        provenance: { platform_event: pull_request.ready_for_review, author_type: team_member }
        payload: { pr_number: 7 }
      - { <<: *ready, at: 20m }
    expect:
      - { route: review-wanted, wakes: 1, at: 10m }

  - name: a bot's pull request is posted only when it is merged
    events:
      - source: github
        provenance: { platform_event: pull_request.opened, author_type: bot }
        payload: { pr_number: 8, draft: false }
      - source: github
        provenance: { platform_event: pull_request.merged, author_type: bot }
        payload: { pr_number: 8 }
    expect:
      - { route: review-wanted, wakes: 0 }
      - { route: merged, wakes: 1 }

  - name: only failures on our own main are posted
    events:
      - source: github
        provenance: { platform_event: workflow_run.completed, author_type: team_member }
        payload: { head_branch: main }
      - source: github
        provenance: { platform_event: workflow_run.completed, author_type: team_member }
        payload: { head_branch: retry-uploads }
      - source: github
        provenance: { platform_event: workflow_run.completed, author_type: external }
        payload: { head_branch: main }
    expect:
      - { route: main-is-red, wakes: 1 }
