#!/usr/bin/env bash
# Prepares the namespace that run.sh has made, and runs a command in it as a user who is not root.
set -euo pipefail
ip link set lo up

# The agents leave files in /tmp, whatever TMPDIR says, so they get one of their own. What the tests need there is kept.
mkdir -m 1777 "$HOME/tmp"
for needed in "$PWD" "$TEST_AGENTS" "$(dirname "$(dirname "$(command -v node)")")"; do
  [[ $needed == /tmp/* ]] || continue
  mkdir -p "$HOME$needed"
  mount --rbind "$needed" "$HOME$needed"
done
mount --rbind "$HOME/tmp" /tmp

# The last line keeps this shell as process 1, which collects the processes that agents leave behind.
unshare --map-user=1000 --map-group=1000 "$@"
exit $?
