# Keeps one comment for each project on a pull request. GitHub runs this file as the default branch has it.
# It may write comments, so it checks out and runs nothing from the pull request: it only reads one file as text.
name: OrgLoop comment

on:
  workflow_run:
    workflows: [OrgLoop]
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
        continue-on-error: true # A run that could not plan has none, and must still replace the earlier comments.
        with:
          name: orgloop-comments
          path: ${{ runner.temp }}/orgloop
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: actions/github-script@v8
        with:
          script: |
            const fs = require('node:fs');
            const file = `${process.env.RUNNER_TEMP}/orgloop/comments.json`;
            // A fork decides what this file holds, so it gets only so many comments, and none but its own.
            const written = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')).slice(0, 100) : [];
            const plans = new Map(written.filter(({ id }) => /^[0-9a-f]{12}$/.test(id)).map((each) => [`<!-- orgloop-plan ${each.id} -->`, each]));
            const outdated = { body: '## OrgLoop plan: none for the last commit\n\nThe log of the check says why.' };

            // The pull request comes from what GitHub says of the run, never from what the run wrote.
            const run = context.payload.workflow_run;
            const head = `${run.head_repository.owner.login}:${run.head_branch}`;
            const pulls = await github.paginate(github.rest.pulls.list, { ...context.repo, head, state: 'open' });
            for (const pull of pulls.filter((each) => each.head.sha === run.head_sha)) {
              const thread = { ...context.repo, issue_number: pull.number };
              const comments = await github.paginate(github.rest.issues.listComments, thread);
              const ours = comments.filter((each) => each.user?.login === 'github-actions[bot]' && each.body.startsWith('<!-- orgloop-plan '));
              const earlier = new Map(ours.map((each) => [each.body.split('\n')[0], each.id]));
              for (const marker of new Set([...plans.keys(), ...earlier.keys()])) {
                const plan = plans.get(marker) ?? outdated;
                const body = `${marker}\n${plan.body}`.slice(0, 65536);
                if (earlier.has(marker)) await github.rest.issues.updateComment({ ...context.repo, comment_id: earlier.get(marker), body });
                else if (plan.hasNews) await github.rest.issues.createComment({ ...thread, body });
              }
            }
