metadata:
  name: pull-requests
  description: An agent answers review comments, with a checkout and a conversation for each pull request

sources:
  - id: github
    connector: github
    config:
      repo: ${GITHUB_REPO}
      token: ${GITHUB_TOKEN}
      events: [pull_request_review_comment, pull_request.closed]
    poll: { interval: 1m }

actors:
  - id: engineer
    connector: exec
    spend: $20/1d
    config:
      preset: claude
      access: write # It may edit, run commands and commit in its checkout.
      workspace:
        repo: ${CLONE_URL}
        branch: "{{payload.head_ref}}"

routes:
  - name: reviews
    when: { source: github, kinds: [pull_request_review_comment] }
    then: { actor: engineer }
    with: { prompt_file: sops/review.md }
    wake:
      key: "{{payload.pr_number}}"
      approval: strangers # The default for agents.
      until: { kinds: [pull_request.closed, pull_request.merged] }
