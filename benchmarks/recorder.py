"""Measures what recording costs, against its targets. Without a GPU, only the host's part."""

import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from measuring import (Command, has_gpu, interleaved, json_report, median_of, new_parser, run,
                       show, under_nsys)

LOOPS = ("empty", "20us", "waited")


class Benchmark:
    def __init__(self, build: Path, scratch: Path, nsys: str | None, earlier: Path | None) -> None:
        self.build = build
        self.kerntime = build / "bin/kerntime"
        self.file = scratch / "run.kerntime"
        self.record: list[object] = [self.kerntime, "run", "-o", self.file]
        self.tools: dict[str, list[object]] = {"untraced": [], "kerntime": self.record}
        self.earlier = earlier
        if earlier:
            self.tools["earlier"] = [earlier, "run", "-o", scratch / "earlier"]
        if nsys:
            self.tools["nsys"] = under_nsys(nsys, scratch / "nsys")

    def report(self) -> Any:
        return json_report(self.kerntime, self.file)

    def ledger(self) -> None:
        run([*self.record, self.build / "tests/programs/basic_timers", "planted_ledger"])
        report = self.report()
        show("GPU", report["gpu"]["devices"][0]["name"])
        lines = {line["name"]: line["duration_ns"] / 1e6 for line in report["ledger"]}
        for name, planted in (("host-code", 700), ("kernel-wait", 200)):
            show(f"planted {name} of {planted} ms", f"{lines[name]:.1f} ms", "within 3%",
                 abs(lines[name] / planted - 1) <= 0.03)

    def launch_cost(self) -> None:
        program = self.build / "benchmarks/launches"
        runs = interleaved({name: [*tool, program] for name, tool in self.tools.items()}, 5)
        for loop in LOOPS:
            each = {tool: median_of(runs[tool], loop) for tool in runs}
            figures = ", ".join(f"{tool} {cost:.2f}" for tool, cost in each.items())
            over = each["kerntime"] / each.get("nsys", each["kerntime"])
            show(f"µs per launch, {loop} loop", figures,
                 f"{over:.3f}× nsys, at most 1.10" if "nsys" in each else "", over <= 1.1)
        timer = next(t for t in self.report()["timers"] if (t["printed"] or "").startswith("empty"))
        measured = median_of(runs["kerntime"], "empty") - median_of(runs["untraced"], "empty")
        show("tracing's cost per empty launch",
             f"measured {measured:.2f} µs, estimated {timer['holds']['recorder_ns'] / 2e8:.2f} µs")

    def short_program(self) -> None:
        program = [self.build / "tests/programs/basic_timers", "no_sync"]
        runs = interleaved(
            {name: [*tool, *program] for name, tool in self.tools.items() if name != "nsys"}, 15)
        if "nsys" in self.tools:  # apart, since the next program to start pays for its clean-up
            runs |= interleaved({"nsys": [*self.tools["nsys"], *program]}, 3)
        each = {tool: statistics.median(one.seconds for one in runs[tool]) for tool in runs}
        added = {tool: each[tool] - each["untraced"] for tool in each if tool != "untraced"}
        show(f"added to a program of {each['untraced']:.2f} s",
             ", ".join(f"{tool} {seconds:.3f} s" for tool, seconds in added.items()),
             "at most 0.15 s", added["kerntime"] <= 0.15)

    def long_runs(self, largest: int) -> None:
        for count in (10**6, 10**7, 10**8):
            if count > largest:
                continue
            program = [self.build / "benchmarks/launches", count]
            recorded = run([*self.record, *program])
            size = self.file.stat().st_size / count
            show(f"{count:,} launches: bytes each", f"{size:.1f}", "at most 8", size <= 8)
            show("  the program's peak memory", f"{recorded.figure('peak_kb') / 1000:.0f} MB")
            show("  the larger of that and kerntime's", f"{recorded.peak_mb:.0f} MB", "300 MB",
                 recorded.peak_mb <= 300)
            reports: dict[str, Command] = {"this kerntime": [self.kerntime, "report", self.file]}
            if self.earlier and count == 10**7:
                file = self.file.with_name("earlier")
                run([self.earlier, "run", "-o", file, *program])
                reports["the earlier one"] = [self.earlier, "report", file]
            for name, runs in interleaved(reports, 5 if count < 10**8 else 1).items():
                show(f"  report by {name}",
                     f"{statistics.median(one.seconds for one in runs):.2f} s, "
                     f"{max(one.peak_mb for one in runs):.0f} MB")

    def many_ranges(self) -> None:
        program = self.build / "benchmarks/ranges"
        for count in (400_000, 4_000_000) if program.exists() else ():
            recorded = run([*self.record, program, count])
            report = run([self.kerntime, "report", self.file])
            show(f"{count:,} NVTX ranges",
                 f"run {recorded.peak_mb:.0f} MB, report {report.peak_mb:.0f} MB")

    def clock_reads(self) -> None:
        program = self.build / "benchmarks/clock_reads"
        for clock in ("chrono", "gettimeofday", "clock"):
            for reads in (100_000, 5_000_000):
                loop = [program, clock, reads]
                runs = interleaved({"untraced": loop, "kerntime": [*self.record, *loop]},
                                   15 if reads < 10**6 else 3)
                cost = [median_of(runs[tool], "ns_each") for tool in runs]
                show(f"added to each of {reads:,} {clock} reads", f"{cost[1] - cost[0]:.0f} ns",
                     "at most 100 ns", cost[1] - cost[0] <= 100)
        for what, load in (("100 million reads", ("chrono", 10**8)),
                           ("1 GB of output", ("output", 10**9))):
            heavy = run([*self.record, program, *load], keep_stdout=False)
            show(what, f"file {self.file.stat().st_size / 1000:.0f} kB, program "
                       f"{heavy.figure('peak_kb') / 1000:.0f} MB, kerntime {heavy.peak_mb:.0f} MB")

    def printed_timers(self) -> None:
        script = Path(__file__).parent.parent / "tests/programs/printing.py"
        programs: dict[str, list[object]] = {
            "C++": [self.build / "benchmarks/clock_reads", "timers"],
            "Python": [sys.executable, script, "timers"]}
        for language, program in programs.items():
            for lines in (10**5, 10**6):
                added = statistics.median(
                    run([*self.record, *program, lines], keep_stdout=False).seconds
                    - run([*program, lines], keep_stdout=False).seconds
                    for _ in range(5 if lines == 10**5 else 1))
                show(f"added to {lines:,} timer lines of {language}", f"{added:.2f} s",
                     f"at most {lines / 50_000:.0f} s", added <= lines / 50_000)

    def kills(self) -> None:
        """Kills kerntime and its program while that prints a timer's reading every 20 ms."""
        loop = ("import time\nwhile True:\n t = time.time(); time.sleep(0.02)\n"
                " print(f'step took {time.time() - t:.6f} s', flush=True)")

        def lag_after_kill(number: int) -> float | None:
            file = self.file.with_name(f"killed{number}")
            command = [str(self.kerntime), "run", "-o", str(file), sys.executable, "-c", loop]
            child = subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True)
            life = random.uniform(2, 3)
            time.sleep(life)
            os.killpg(child.pid, signal.SIGKILL)
            child.wait()
            printed = run([self.kerntime, "report", "--format", "json", file]).output
            report = json.loads(printed) if printed.startswith("{") else None
            if not report or report["complete"] or not report["timers"]:
                return None
            # Start-up and printing count as lost too.
            return life - float(report["timers"][0]["reading_ns"]) / 1e9

        with ThreadPoolExecutor(10) as pool:
            lags = [lag for lag in pool.map(lag_after_kill, range(200)) if lag is not None]
        show("killed 200 times: readable, with timers", str(len(lags)), "200", len(lags) == 200)
        show("  the most that was lost", f"{max(lags):.2f} s", "at most 1 s", max(lags) <= 1)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--nsys", help="Nsight Systems' nsys, to measure in the same run")
    parser.add_argument("--most-launches", type=int, default=10**7)
    parser.add_argument("--earlier", type=Path, help="another kerntime, to measure in the same run")
    parser.add_argument("--only", choices=("gpu", "host"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.build.resolve(), Path(scratch), options.nsys, options.earlier)
        if options.only != "gpu":
            benchmark.clock_reads()
            benchmark.printed_timers()
            benchmark.kills()
            benchmark.many_ranges()
        if options.only != "host" and has_gpu(options.build):
            benchmark.ledger()
            benchmark.short_program()
            benchmark.launch_cost()
            benchmark.long_runs(options.most_launches)


if __name__ == "__main__":
    main()
