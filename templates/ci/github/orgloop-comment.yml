# Keeps one comment on a pull request up to date with its plan. GitHub runs this file as the default branch has it.
# It may write comments, so it checks out and runs nothing from the pull request: it only reads one file as text.
name: OrgLoop comment

on:
  workflow_run:
    workflows: [OrgLoop plan]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

concurrency:
  group: orgloop-comment-${{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: orgloop-plan
          path: ${{ runner.temp }}/orgloop-plan
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: actions/github-script@v8
        with:
          script: |
            const marker = '<!-- orgloop-plan -->';
            const plan = require('node:fs').readFileSync(`${process.env.RUNNER_TEMP}/orgloop-plan/plan.md`, 'utf8');
            const body = `${marker}\n${plan}`.slice(0, 65536);
            // The pull request comes from what GitHub says of the run, never from what the run wrote.
            const run = context.payload.workflow_run;
            const head = `${run.head_repository.owner.login}:${run.head_branch}`;
            const pulls = await github.paginate(github.rest.pulls.list, { ...context.repo, head, state: 'open' });
            for (const pull of pulls.filter((each) => each.head.sha === run.head_sha)) {
              const thread = { ...context.repo, issue_number: pull.number };
              const comments = await github.paginate(github.rest.issues.listComments, thread);
              const ours = comments.find((each) => each.user?.login === 'github-actions[bot]' && each.body.startsWith(marker));
              if (ours) await github.rest.issues.updateComment({ ...context.repo, comment_id: ours.id, body });
              else if (!plan.startsWith('## OrgLoop plan: no changes')) await github.rest.issues.createComment({ ...thread, body });
            }
