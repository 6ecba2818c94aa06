# Checks merge requests, applies what is merged, and reports drift.
# After adding a project, run "orgloop init --ci gitlab" in its folder. That keeps your edits.
#
# Scope each variable under Settings > CI/CD > Variables to an environment, so that no other job gets it:
#   ORGLOOP_URL…                                  orgloop*
#   ORGLOOP_TOKEN…                                orgloop, and protected
#   ORGLOOP_READ_TOKEN…, ORGLOOP_COMMENT_TOKEN    orgloop-read

.orgloop:
  image: node:22
  inherit:
    default: [tags]
  variables:
    # What npm installs orgloop from: a git URL with a tag, a tarball, or a package and version.
    ORGLOOP_PACKAGE: __package__
    # The folder of each project, one on a line.
    ORGLOOP_PROJECTS: __projects__
    # The pipelines in which your own jobs check a change: "branch" or "merge_request". These jobs join those, since
    # a merge request pipeline that held only them would let a change merge while your own tests fail.
    ORGLOOP_PIPELINES: __pipelines__
    GIT_STRATEGY: fetch
    GIT_DEPTH: "0"
  cache: &cache
    key: orgloop-cli
    paths: [.orgloop-ci/cli]
    when: always
  before_script:
    - bash .gitlab/orgloop/install.sh "$CI_PROJECT_DIR/.orgloop-ci/cli"
    - export PATH="$CI_PROJECT_DIR/.orgloop-ci/cli/bin:$PATH"

.orgloop-check:
  extends: .orgloop
  stage: __checkStage__
  needs: []
  interruptible: true
  rules:
    - &on-merge-request
      if: $ORGLOOP_PIPELINES == "merge_request" && $CI_PIPELINE_SOURCE == "merge_request_event"
    - &on-branch
      if: $ORGLOOP_PIPELINES == "branch" && $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH

orgloop-test:
  extends: .orgloop-check
  # A job that runs a change's scripts must not write the cache that the jobs with tokens read.
  cache: &read-cache
    <<: *cache
    policy: pull
  script:
    - orgloop ci test
  artifacts:
    when: always
    reports:
      junit: .orgloop-ci/reports/*.xml

orgloop-plan:
  extends: .orgloop-check
  environment: { name: orgloop-read, action: access }
  rules:
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID != $CI_MERGE_REQUEST_PROJECT_ID
      when: never
    - *on-merge-request
    - *on-branch
  script:
    - &find-base |
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}}
      if [ -z "$base" ]; then git fetch --quiet origin "$CI_DEFAULT_BRANCH" && base=$(git merge-base FETCH_HEAD HEAD); fi
    - failed=0; orgloop ci plan --base "$base" --fail-on risk || failed=1
    - orgloop ci comment
    - test "$failed" = 0
  artifacts: &plan-artifact
    when: always
    expose_as: OrgLoop plan
    paths: [.orgloop-ci/reports/plan.md]

# It has no environment, and so no token, even if a maintainer runs the fork's pipeline in this project.
orgloop-plan-fork:
  extends: .orgloop-check
  cache: *read-cache
  rules:
    - if: $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: never
    - *on-merge-request
  script:
    - *find-base
    - orgloop ci plan --base "$base" --fail-on risk
  artifacts: *plan-artifact

orgloop-apply:
  extends: .orgloop
  stage: __applyStage__
  dependencies: []
  environment: orgloop
  resource_group: orgloop
  rules:
    - if: $CI_PIPELINE_SOURCE != "schedule" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    # Only the newest commit is applied, so that repeating an old job undoes nothing.
    - git fetch --quiet origin "$CI_DEFAULT_BRANCH"
    - if [ "$(git rev-parse FETCH_HEAD)" != "$(git rev-parse HEAD)" ]; then echo "A later commit is applied instead."; exit 0; fi
    - orgloop ci apply --fail-on risk --message="$(git log -1 --format=%s)"
  artifacts:
    when: always
    paths: [.orgloop-ci/reports/*.plan]

# Add a pipeline schedule for the default branch, with the variable ORGLOOP_DRIFT set to true.
orgloop-drift:
  extends: .orgloop-check
  environment: { name: orgloop-read, action: access }
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $ORGLOOP_DRIFT == "true"
  script:
    - orgloop ci drift
