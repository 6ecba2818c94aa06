#!/usr/bin/env bash
# Installs ORGLOOP_PACKAGE into the folder $1, unless the pipeline's cache has put that very package there already.
set -euo pipefail
prefix=$1
package=${ORGLOOP_PACKAGE:?}

if [ -f "$package" ]; then
  package=$(realpath "$package")
  wanted=$(git hash-object "$package")
else
  wanted=$(printf %s "$package" | git hash-object --stdin)
fi
if [ -f "$prefix/installed-$wanted" ]; then exit 0; fi

# Git gets the token from the environment, so that it is in no URL, log or cached file.
if [ -n "${ORGLOOP_INSTALL_TOKEN:-}" ]; then
  # shellcheck disable=SC2016
  export GIT_CONFIG_VALUE_0='!printf "username=gitlab-ci-token\npassword=%s\n" "$ORGLOOP_INSTALL_TOKEN" #'
  export GIT_CONFIG_KEY_0=credential.helper GIT_CONFIG_COUNT=1
fi

rm -rf "$prefix"
mkdir -p "$prefix"
echo '*' > "$prefix/.gitignore"
npm install --global --prefix "$prefix" --allow-git=root --allow-remote=root --no-audit --no-fund --loglevel=error "$package"
touch "$prefix/installed-$wanted"
