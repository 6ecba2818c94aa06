#!/usr/bin/env bash
# Installs the last commit globally into scratch prefixes, from a git URL and from a packed tarball, with npm 10, 11 and 12
# or the versions given as arguments, and takes each installation through init, apply and plan.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
programs=$("$root/test/pipeline/programs/install.sh")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A clone has no node_modules or dist, so each way has to build what it needs.
git init --quiet "$scratch/source"
git -C "$scratch/source" pull --quiet --update-shallow "$root" HEAD

try() (
  name=$2-with-npm-$1
  PATH=$programs/npm-$1:$PATH
  [[ $(npm --version) == "$1".* ]]
  npm install --global --prefix "$scratch/$name" --no-audit --no-fund --loglevel error "${@:3}"
  mkdir "$scratch/$name/project"
  cd "$scratch/$name/project"
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
  orgloop() { env -i PATH="$PATH" HOME="$scratch/$name" ORGLOOP_PORT="$port" "$scratch/$name/bin/orgloop" "$@"; }
  trap 'orgloop stop --quiet' EXIT
  orgloop init --no-interactive --quiet
  orgloop apply --auto-approve --quiet
  orgloop plan --detailed-exitcode
  # Without its code cache every command would start slowly.
  ls "$scratch/$name"/lib/node_modules/orgloop/dist/cache/cli-plan-* > /dev/null
  grep -q "^SQLite, in " "$scratch/$name/lib/node_modules/orgloop/THIRD_PARTY_NOTICES"
  echo "Installed from $name: init, apply and plan work."
)

(cd "$scratch/source" && npm pack --loglevel error --pack-destination "$scratch" > /dev/null)
versions=("$@")
[ $# -gt 0 ] || versions=(10 11 12)
for version in "${versions[@]}"; do
  try "$version" git --allow-git=root "git+file://$scratch/source"
  try "$version" tarball "$scratch"/orgloop-*.tgz
done
