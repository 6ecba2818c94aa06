# Set these under Settings > CI/CD > Variables:
#   ORGLOOP_URL, ORGLOOP_TOKEN   protected, masked, and scoped to the "orgloop" environment
#   ORGLOOP_COMMENT_TOKEN        masked, and scoped to the "orgloop-comment" environment, away from the job that runs the
#                                change's scripts: a project access token with the api scope and the Reporter role
# A merge request from a fork runs in the fork, which has none of them. Its plan is an artifact of the job.

.orgloop:
  image: node:22
  variables:
    # What "npm install --global" installs orgloop from: a git URL with a tag, a tarball, or a package and version.
    ORGLOOP_PACKAGE: __package__
    ORGLOOP_DIRECTORY: __directory__
  before_script:
    - npm install --global "${ORGLOOP_PACKAGE:?Set it at the top of this file}"
    - cd "$ORGLOOP_DIRECTORY"
    - if [ -f "$(npm prefix)/package-lock.json" ]; then npm ci --ignore-scripts; fi

orgloop-plan:
  extends: .orgloop
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # One command each: of a block, GitLab may report only the last one's failure.
    - |
      printf '## OrgLoop plan: failed\n\nThe log of the job says why.\n' > "$CI_PROJECT_DIR/orgloop-plan.md"
    - orgloop validate
    - orgloop plan --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}" --out /tmp/change.plan
    - orgloop show /tmp/change.plan --format markdown > "$CI_PROJECT_DIR/orgloop-plan.md"
    - orgloop test --format junit > "$CI_PROJECT_DIR/orgloop-tests.xml"
  artifacts:
    when: always
    expose_as: OrgLoop plan
    paths: [orgloop-plan.md]
    reports:
      junit: orgloop-tests.xml

orgloop-comment:
  image: node:22
  stage: test
  needs: [orgloop-plan]
  environment: { name: orgloop-comment, action: access }
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" && $CI_MERGE_REQUEST_SOURCE_PROJECT_ID == $CI_MERGE_REQUEST_PROJECT_ID
      when: always
  variables:
    GIT_STRATEGY: none
  script:
    - |
      node --input-type=module <<'SCRIPT'
      import { readFileSync } from 'node:fs';
      const { env } = process;
      if (!env.ORGLOOP_COMMENT_TOKEN) process.exit(0);
      async function call(method, path, body) {
        const headers = { 'private-token': env.ORGLOOP_COMMENT_TOKEN, 'content-type': 'application/json' };
        const response = await fetch(env.CI_API_V4_URL + path, { method, headers, body: body && JSON.stringify({ body }) });
        if (!response.ok) throw new Error(`${method} ${path} answered ${response.status}`);
        return response.json();
      }
      const marker = '<!-- orgloop-plan -->';
      const plan = readFileSync('orgloop-plan.md', 'utf8');
      const notes = `/projects/${env.CI_MERGE_REQUEST_PROJECT_ID}/merge_requests/${env.CI_MERGE_REQUEST_IID}/notes`;
      const me = await call('GET', '/user');
      let ours;
      for (let page = 1; !ours; page++) {
        const found = await call('GET', `${notes}?per_page=100&page=${page}`);
        ours = found.find((note) => note.author.id === me.id && note.body.startsWith(marker));
        if (found.length < 100) break;
      }
      if (ours) await call('PUT', `${notes}/${ours.id}`, `${marker}\n${plan}`);
      else if (!plan.startsWith('## OrgLoop plan: no changes')) await call('POST', notes, `${marker}\n${plan}`);
      SCRIPT

orgloop-apply:
  extends: .orgloop
  stage: deploy
  environment: orgloop
  resource_group: orgloop
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      : "${ORGLOOP_URL:?Without it, apply would start a daemon on this runner}"
    - orgloop apply --auto-approve
