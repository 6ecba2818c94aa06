include:
  - local: .gitlab/orgloop.yml

# With these rules a job that you add runs for merge requests too, so its failure stops the merge.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_TAG
