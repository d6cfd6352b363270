#pragma once

// What ends each command's --help.
namespace kerntime::cli::examples {

inline constexpr const char* overview = R"(Examples:
  kerntime ./app                       record, and report to standard error
  kerntime run -o a.kerntime ./app     keep the recording too
  kerntime report a.kerntime           report on it, on any machine
  kerntime compare ./cpu ./gpu         how much faster is the whole program?
  kerntime diff old.json new.json      what has changed?)";

inline constexpr const char* run = R"(kerntime's options come before the program.
It exits with the program's status, or 125 if kerntime fails, 126 if the
program cannot run, and 127 if it is not found.

Examples:
  kerntime run -o sort.kerntime ./sort 1000000
  kerntime run --delay 30s --duration 5s python train.py
  kerntime run --fail-on wrong ./benchmark
  mpirun -n 4 kerntime run -o 'out/%r.kerntime' ./app)";

inline constexpr const char* report = R"(Examples:
  kerntime report sort.kerntime --threads --all
  kerntime report sort.kerntime --format html -o sort.html
  kerntime report results.json --format markdown
  kerntime report out/*.kerntime       one report for all the ranks of a job)";

inline constexpr const char* compare =
    R"(The first command is the baseline. It exits 1 if a command fails or its output
differs.

Examples:
  kerntime compare './sort_cpu 1000000' './sort_gpu 1000000'
  kerntime compare --check-output --ignore-lines time ./cpu ./gpu
  kerntime compare ./app               why does its time vary?)";

inline constexpr const char* diff = R"(It exits 1 if the gate fails.

Examples:
  kerntime diff before.kerntime after.kerntime
  kerntime diff --fail-above 2% main.json branch.json
  kerntime diff --format markdown nvbench_old.json nvbench_new.json)";

inline constexpr const char* clocks = R"(Examples:
  kerntime clocks
  kerntime clocks --format json)";

}  // namespace kerntime::cli::examples
