#!/bin/sh
# Consolidates and promotes on the branch gitmem/tidy, and pushes it if anything changed.
# It needs a whole clone at the default branch. Its arguments go to `git push`.
set -eu

git config user.name > /dev/null || git config user.name gitmem
git config user.email > /dev/null || git config user.email gitmem@localhost

start=$(git rev-parse HEAD)
git checkout -q -B gitmem/tidy
gitmem consolidate --apply
gitmem promote
# The branch is made afresh each time, so that it never conflicts with the default branch.
[ "$(git rev-parse HEAD)" = "$start" ] || git push --force "$@" origin gitmem/tidy
