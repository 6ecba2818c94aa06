sources:
  - id: __name__
    connector: github
    config:
      repo: ${GITHUB_REPO} # The repository, as owner/name
      token: ${GITHUB_TOKEN} # A token that can read it: https://github.com/settings/tokens
      events:
        - pull_request.review_submitted
        - pull_request_review_comment
        - workflow_run.completed
    poll:
      interval: 5m
