#!/usr/bin/env bash
# Runs an example under kerntime, or without a GPU reports on a recording of it.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build}

if "$build/examples/naive_timer" &>/dev/null; then
  echo "\$ kerntime $build/examples/naive_timer"
  exec "$build/bin/kerntime" "$build/examples/naive_timer"
fi
echo "There is no usable GPU or CUDA toolkit here, so this is a report on a real recording"
echo "of examples/naive_timer.cu, made on another machine."
echo
echo "\$ kerntime report examples/recordings/naive_timer.kerntime"
exec "$build/bin/kerntime" report examples/recordings/naive_timer.kerntime
