name: Install orgloop
description: Puts ORGLOOP_PACKAGE on the PATH. It is built once, and then comes from the cache.

inputs:
  token:
    description: May read the repository that ORGLOOP_PACKAGE names, if that is private.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 22
        package-manager-cache: false
    - uses: actions/cache/restore@v4
      id: cache
      with:
        path: ${{ runner.temp }}/orgloop-cli
        key: orgloop-${{ runner.os }}-${{ hashFiles('.github/actions/orgloop/*') }}-${{ env.ORGLOOP_PACKAGE }}
    - shell: bash
      env:
        ORGLOOP_INSTALL_TOKEN: ${{ inputs.token }}
      run: |
        bash "$GITHUB_ACTION_PATH/install.sh" "$RUNNER_TEMP/orgloop-cli"
        echo "$RUNNER_TEMP/orgloop-cli/bin" >> "$GITHUB_PATH"
    # Saved at once, since a job that fails saves nothing at its end.
    - uses: actions/cache/save@v4
      if: steps.cache.outputs.cache-hit != 'true'
      with:
        path: ${{ runner.temp }}/orgloop-cli
        key: ${{ steps.cache.outputs.cache-primary-key }}
