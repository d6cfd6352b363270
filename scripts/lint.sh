#!/usr/bin/env bash
# Checks formatting, and runs the linters and Python's type checker. $1 is a configured build folder.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build}
sources() { git ls-files --cached --others --exclude-standard -- "$@"; }

sources '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh' | xargs clang-format --dry-run --Werror
sources '*.sh' .ci/run | xargs shellcheck
sources '*.py' | xargs flake8 --max-line-length 100
sources '*.py' | xargs mypy --strict --ignore-missing-imports --follow-imports=skip --cache-dir "$build/mypy"

# clang-tidy does not know GCC's own flags. A file that this build leaves out is checked with the
# flags of its neighbours.
sources '*.cpp' | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p "$build" \
  --extra-arg=-Wno-unknown-warning-option --extra-arg=-Wno-ignored-optimization-argument \
  --extra-arg=-fno-caret-diagnostics
