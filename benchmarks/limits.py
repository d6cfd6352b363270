"""Sets the verdicts of --counters against Nsight Compute's, on the same kernels.

Each program takes the number of times to launch its kernels. Nsight Compute is told to leave the
card's clocks and caches alone, so that both tools see the same runs.
"""

import argparse
import csv
import statistics
import sys
from pathlib import Path
from typing import Any

from measuring import has_gpu, json_report, new_parser, parse_with_stages, run, show

Row = dict[str, Any]
OF_PEAK = ".avg.pct_of_peak_sustained_elapsed"
SHORTEST_NS = 50_000
ROUNDS = 9
# Below this share of what the memory could move, the bytes are the cache's leftovers.
LEAST_TRAFFIC = 0.05


def command_of(program: Path, rounds: int) -> list[object]:
    return [*([sys.executable] if program.suffix == ".py" else []), program, rounds]


def ncu(options: argparse.Namespace, *more: object) -> list[object]:
    return [options.ncu, "--clock-control", "none", "--cache-control", "none", "--section",
            "SpeedOfLight", *more]


def measure(program: Path, options: argparse.Namespace) -> None:
    stem = options.results / program.name
    for suffix in ("counters", "plain"):
        flags = ["--counters"] if suffix == "counters" else []
        run([options.build / "bin/kerntime", "run", *flags, "-o", f"{stem}.{suffix}.kerntime",
             *command_of(program, ROUNDS)])
    run(ncu(options, "--metrics", "dram__bytes.sum,sm__maximum_warps_per_active_cycle_pct,"
            "launch__waves_per_multiprocessor", "--page", "raw", "--csv", "--print-units", "base",
            "--print-kernel-base", "mangled", "--log-file", f"{stem}.csv", *command_of(program, 1)))


def kernels_in(recording: str, build: Path) -> dict[str, Row]:
    report = json_report(build / "bin/kerntime", recording)
    return {kernel["signature"]: kernel for kernel in report["kernels"]}


def their_kernels(path: Path) -> dict[str, Row]:
    """By name, the longest launch of each, with the verdict by Nsight Compute's own rule."""
    lines = [line for line in path.read_text().splitlines() if line.startswith('"')]
    found: dict[str, Row] = {}
    for row in list(csv.DictReader(lines))[1:]:
        time, compute, memory, traffic, occupancy, waves = (
            float(row[key].replace(",", "")) for key in (
                "gpu__time_duration.sum", "sm__throughput" + OF_PEAK,
                "gpu__compute_memory_throughput" + OF_PEAK, "dram__bytes.sum",
                "sm__maximum_warps_per_active_cycle_pct", "launch__waves_per_multiprocessor"))
        if max(compute, memory) < 60:
            bounds = {"too-small" if waves < 1 else "latency"}
        elif max(compute, memory) < 80 and abs(compute - memory) < 10:
            bounds = {"compute", "memory"}  # which it calls balanced
        else:
            bounds = {"compute" if compute > memory else "memory"}
        name = run(["c++filt", row["Kernel Name"]]).output.strip()
        if time > found.get(name, {}).get("time", 0):
            found[name] = {"time": time, "bounds": bounds, "share": max(compute, memory) / 100,
                           "bytes": traffic, "occupancy": occupancy / 100}
    return found


def score(program: Path, options: argparse.Namespace) -> list[dict[str, float]]:
    stem = options.results / program.name
    ours, plain = (kernels_in(f"{stem}.{kind}.kerntime", options.build)
                   for kind in ("counters", "plain"))
    all_scores = []
    for name, theirs in their_kernels(Path(f"{stem}.csv")).items():
        limit = plain[name]["limit"]
        scores: dict[str, float] = {
            "occupancy": abs(limit["occupancy"] - theirs["occupancy"]) < 0.001}
        all_scores.append(scores)
        if theirs["time"] < SHORTEST_NS:
            continue
        limit = ours[name]["limit"]
        scores["bound"] = limit["bound"] in theirs["bounds"]
        scores["time"] = abs(ours[name]["median_ns"] / plain[name]["median_ns"] - 1)
        words = f"{limit['bound']} / {' or '.join(sorted(theirs['bounds']))}"
        if limit["bound"]:
            scores["share"] = abs(limit["share_of_peak"] - theirs["share"])
            if limit["dram_share"] >= LEAST_TRAFFIC:
                scores["bytes"] = abs(limit["dram_bytes"] / theirs["bytes"] - 1)
            words += (f", {limit['share_of_peak']:.0%} / {theirs['share']:.0%}, "
                      f"{limit['dram_bytes'] / 1e6:.1f} / {theirs['bytes'] / 1e6:.1f} MB")
        show(ours[name]["name"][:40], f"{words}, time {scores['time']:.1%} apart")
    return all_scores


def show_totals(all_scores: list[dict[str, float]]) -> None:
    def column(name: str) -> list[float]:
        return [scores[name] for scores in all_scores if name in scores]

    for what, name, share in [("The same limit", "bound", 0.9),
                              ("The same occupancy", "occupancy", 1)]:
        found = column(name)
        show(what, f"{sum(found)} of {len(found)}", f"{share:.0%}",
             sum(found) >= share * len(found))
    for what, name, most in [("Share of peak, apart by", "share", 0.1),
                             ("Bytes, apart by", "bytes", 0.1),
                             ("Kernel time against a plain recording", "time", 0.01)]:
        found = column(name)
        show(what, f"median {statistics.median(found):.1%}, most {max(found):.1%}; "
             f"{sum(one <= most for one in found)} of {len(found)} within", f"{most:.0%}",
             max(found) <= most)


def time_to_verdicts(program: Path, options: argparse.Namespace) -> None:
    """Nsight Compute is stopped once it has taken ten times as long."""
    command = command_of(program, options.rounds_for_1000)
    ours = run([options.build / "bin/kerntime", "run", "--counters", *command]).seconds
    theirs = run(["timeout", "-s", "INT", "-k", 2, f"{10 * ours:.1f}",
                  *ncu(options, *command)]).seconds
    stopped = "over " if theirs >= 10 * ours - 0.1 else ""
    show("Time to the verdicts on 1,000 launches",
         f"{ours:.1f} s; Nsight Compute {stopped}{theirs:.1f} s", "5 times sooner",
         theirs >= 5 * ours)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument("--ncu", default="ncu")
    parser.add_argument("--rounds-for-1000", type=int, default=0,
                        help="that make the first program launch 1,000 kernels")
    options = parse_with_stages(parser, "build/limit_results")
    if options.only != "score":
        if not has_gpu(options.build):
            return
        options.results.mkdir(parents=True, exist_ok=True)
        for program in options.programs:
            measure(program, options)
        if options.rounds_for_1000:
            time_to_verdicts(options.programs[0], options)
    if options.only != "measure":
        show_totals([one for program in options.programs for one in score(program, options)])


if __name__ == "__main__":
    main()
