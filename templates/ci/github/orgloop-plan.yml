# Checks a pull request and writes its plan. It has no secrets and can write nothing, so forks may run it.
name: OrgLoop plan

on: pull_request

permissions:
  contents: read

concurrency:
  group: orgloop-plan-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # What "npm install --global" installs orgloop from: a git URL with a tag, a tarball, or a package and version.
  ORGLOOP_PACKAGE: __package__

jobs:
  plan:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    defaults:
      run:
        shell: bash
        working-directory: __directory__
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # The trial merge, and its first parent to compare with.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install
        id: install
        run: |
          npm install --global "${ORGLOOP_PACKAGE:?Set it at the top of this workflow}"
          if [ -f "$(npm prefix)/package-lock.json" ]; then npm ci --ignore-scripts; fi
      - name: Validate
        run: orgloop validate --format github
      - name: Plan
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: |
          printf '## OrgLoop plan: failed\n\nThe log of the check says why.\n' > "$RUNNER_TEMP/plan.md"
          orgloop plan --base 'HEAD^1' --format github --out "$RUNNER_TEMP/change.plan"
          orgloop show "$RUNNER_TEMP/change.plan" --format markdown > "$RUNNER_TEMP/plan.md"
          cat "$RUNNER_TEMP/plan.md" >> "$GITHUB_STEP_SUMMARY"
          # To fail the check on a risk or a removal, add:
          # orgloop plan --base 'HEAD^1' --fail-on risk,remove --quiet
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        with:
          name: orgloop-plan
          path: ${{ runner.temp }}/plan.md
          retention-days: 1
      - name: Test
        run: orgloop test
