routes:
  - name: pr-review
    when:
      source: github
      kinds: [pull_request.review_submitted, pull_request_review_comment]
    transforms: [{ ref: colleagues }]
    # A review and its comments are separate events, and one wake should see them all.
    wake: { mode: batch, key: "{{payload.pr_number}}", wait: 30s }
    then: { actor: engineering }
    with: { prompt_file: sops/pr-review.md }

  - name: ci-failure
    when: { source: github, kinds: [workflow_run.completed] }
    transforms: [{ ref: colleagues }]
    wake: { mode: batch, key: "{{payload.head_branch}}", cooldown: 10m }
    then: { actor: engineering }
    with: { prompt_file: sops/ci-failure.md }
