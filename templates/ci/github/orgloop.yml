# Checks pull requests, applies what is merged, and reports drift.
# After adding a project or an environment, run "orgloop init --ci github" in the project's folder. That keeps your edits.
name: OrgLoop

on:
  pull_request:
  push:
    branches: [main, master]
  schedule:
    - cron: 17 6 * * *

permissions:
  contents: read

env:
  # What npm installs orgloop from: a git URL with a tag, a tarball, or a package and version.
  ORGLOOP_PACKAGE: __package__
  # The folder of each project, one on a line.
  ORGLOOP_PROJECTS: __projects__

defaults:
  run:
    shell: bash

jobs:
  check:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency:
      group: orgloop-check-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2 # The trial merge, and its first parent to compare with.
          persist-credentials: false
      - uses: ./.github/actions/orgloop
        id: install
        with:
          token: ${{ secrets.ORGLOOP_INSTALL_TOKEN }}
      - name: Plan
        id: plan
        run: orgloop ci plan --base 'HEAD^1' --fail-on risk --out "$RUNNER_TEMP/orgloop"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: orgloop-comments
          path: ${{ runner.temp }}/orgloop/comments.json
          overwrite: true
          retention-days: 1
      - name: Test
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: orgloop ci test --out "$RUNNER_TEMP/orgloop"

  # The same, in a job that names no secret, so that its runner is given none.
  check-fork:
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency:
      group: orgloop-check-fork-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: ./.github/actions/orgloop
        id: install
      - name: Plan
        run: orgloop ci plan --base 'HEAD^1' --fail-on risk --out "$RUNNER_TEMP/orgloop"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: orgloop-comments
          path: ${{ runner.temp }}/orgloop/comments.json
          overwrite: true
          retention-days: 1
      - name: Test
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: orgloop ci test --out "$RUNNER_TEMP/orgloop"

  apply:
    if: github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # It holds the tokens that may apply. Limit it to the default branch, so that no other branch can read them.
    environment: orgloop
    concurrency:
      group: orgloop-apply
    steps:
      - uses: actions/checkout@v5
        id: checkout
        with:
          ref: ${{ github.ref_name }}
          persist-credentials: false
      - uses: ./.github/actions/orgloop
        with:
          token: ${{ secrets.ORGLOOP_INSTALL_TOKEN }}
      - name: Apply
        id: apply
        # Only the newest commit is applied, so that repeating an old run undoes nothing.
        if: steps.checkout.outputs.commit == github.sha
        run: orgloop ci apply --fail-on risk --out "$RUNNER_TEMP/orgloop" --message="$(git log -1 --format=%s)"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: orgloop-plans
          path: ${{ runner.temp }}/orgloop/*.plan
          if-no-files-found: ignore
          overwrite: true

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/orgloop
        with:
          token: ${{ secrets.ORGLOOP_INSTALL_TOKEN }}
      - name: Compare
        id: drift
        run: orgloop ci drift
