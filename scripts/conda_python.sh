#!/usr/bin/env bash
# conda_python.sh VERSION prints the prefix of that CPython in .deps, which it makes if need be.
set -euo pipefail
prefix=$(realpath "$(dirname "$0")/..")/.deps/python$1
[ -x "$prefix/bin/python3" ] ||
  micromamba create -y -q -p "$prefix" --override-channels -c conda-forge --no-py-pin \
    "python=$1" python-gil >/dev/null
echo "$prefix"
