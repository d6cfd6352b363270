#!/usr/bin/env bash
# digests.sh KERNTIME [FOLDER]
# Prints a digest of every report, in every format, of every saved file, with its exit status.
# FOLDER gets the reports themselves, so that `diff -r` can show how two builds differ.
set -euo pipefail
kerntime=$(realpath "$1")
reports=${2:+$(realpath -m "$2")}
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
reports=${reports:-$scratch}
mkdir -p "$reports"
cd "$(dirname "$0")/../recordings"
export LC_ALL=C TZ=UTC

pin() { # pin NAME ARGUMENTS...
  "$kerntime" "${@:2}" >"$reports/$1" 2>&1 || echo "status $?" >>"$reports/$1"
}

for format in text json markdown csv html perfetto google-benchmark; do
  for file in *; do pin "$file.$format" report --format $format "$file"; done
  for job in gpu_ranks torchrun_gloo; do pin "$job.$format" report --format $format $job.*; done
done
for file in *.kerntime; do pin "$file.all" report --all --threads --launches "$file"; done
for format in text json markdown csv html; do
  pin "diff.suites.$format" diff --format $format --fail-above 2% regressions{,.slower}.json
  pin "diff.google.$format" diff --format $format google_benchmark{,.aggregates}.json
  pin "diff.runs.$format" diff --format $format basic_timers.{no_sync,right_host_timer}.kerntime
done
cd "$reports"
sha256sum -- * | cut -c 1-12,65-
