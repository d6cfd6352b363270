#!/usr/bin/env bash
# Runs the fuzzers side by side, from the tests' real files: fuzz.sh BUILD_FOLDER SECONDS
# An input that finds a fault is left in the build folder; keep it in tests/fuzz/found once mended.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
cd "$1"
seconds=$2

fuzz() { # fuzz NAME SUFFIX LARGEST_SEED
  mkdir -p "$1-corpus"
  find "$checkout"/tests/{recordings,fuzz} -name "*.$2" -size "-$3" -exec cp {} "$1-corpus" \;
  "tests/fuzz/$1_fuzzer" "$1-corpus" -max_total_time="$seconds" -max_len=60000 -timeout=20 \
    -artifact_prefix="$1-" -print_final_stats=1 &>"$1.log"
}

fuzz reader kerntime 6k &
reader=$!
fuzz recording kerntime 6k &
recordings=$!
status=0
fuzz results json 45k || status=1
wait $reader || status=1
wait $recordings || status=1
tail -n 7 reader.log recording.log results.log
exit $status
