# Applies what was merged. Give the "orgloop" environment the secrets ORGLOOP_URL and ORGLOOP_TOKEN,
# and limit it to the default branch, so that no other branch can read them.
name: OrgLoop apply

on:
  push:
    branches: [main, master]

permissions:
  contents: read

concurrency:
  group: orgloop-apply

env:
  # What "npm install --global" installs orgloop from: a git URL with a tag, a tarball, or a package and version.
  ORGLOOP_PACKAGE: __package__

jobs:
  apply:
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 10
    environment: orgloop
    defaults:
      run:
        shell: bash
        working-directory: __directory__
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref_name }} # The branch as it is now, so that repeating an old run undoes nothing.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - name: Install
        run: |
          npm install --global "${ORGLOOP_PACKAGE:?Set it at the top of this workflow}"
          if [ -f "$(npm prefix)/package-lock.json" ]; then npm ci --ignore-scripts; fi
      - name: Apply
        env:
          ORGLOOP_URL: ${{ secrets.ORGLOOP_URL }}
          ORGLOOP_TOKEN: ${{ secrets.ORGLOOP_TOKEN }}
        run: |
          : "${ORGLOOP_URL:?Without it, apply would start a daemon on this runner}"
          orgloop apply --auto-approve
