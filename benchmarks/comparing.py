"""Measures `kerntime compare` and `kerntime diff` against their targets."""

import json
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from measuring import has_gpu, new_parser, run, show


class Benchmark:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build = build
        self.scratch = scratch
        self.kerntime = build / "bin/kerntime"

    def compare(self, *arguments: object) -> Any:
        return json.loads(run([self.kerntime, "compare", "--no-record", "--export-json", "-",
                               *arguments]).output)

    def command_of_50_ms(self) -> str:
        data = self.scratch / "data"
        data.write_bytes(bytes(10**7))
        taken = self.compare("--runs", 5, f"sha1sum {data}")["commands"][0]["time"]["median_ns"]
        data.write_bytes(bytes(round(10**7 * 50e6 / taken)))
        return f"sha1sum {data}"

    def beside_hyperfine(self, command: str) -> None:
        if not shutil.which("hyperfine"):
            return show("hyperfine", "not available")
        ours: list[float] = []
        theirs: list[float] = []
        saved = self.scratch / "hyperfine.json"
        for _ in range(50):  # in short turns, so that both meet the same noise
            ours += self.compare("--runs", 4, command)["commands"][0]["time"]["samples_ns"]
            run(["hyperfine", "--shell=none", "--warmup", 1, "--runs", 4, "--export-json", saved,
                 command])  # kerntime too starts a command of plain words directly
            theirs += [1e9 * time for time in json.loads(saved.read_text())["results"][0]["times"]]
        mine, peer = statistics.median(ours), statistics.median(theirs)
        show("compare's median, and hyperfine's", f"{mine / 1e6:.2f} ms, {peer / 1e6:.2f} ms",
             f"{mine / peer - 1:+.2%}, within 2%", abs(mine / peer - 1) <= 0.02)

    def identical_commands(self, command: str, trials: int) -> None:
        results = (self.compare("--time-limit", "1s", command, command) for _ in range(trials))
        called = sum(result["commands"][1]["speedup"]["measurable"] for result in results)
        show("identical commands called different", f"{called} of {trials}", "at most 5%",
             called <= 0.05 * trials)

    def suite_result(self, name: str, *environment: str) -> Path:
        saved = self.scratch / f"{name}.json"
        run(["env", *environment, self.build / "benchmarks/regressions", "--json", saved])
        return saved

    def gate_failures(self, old: Path, new: Path) -> set[str]:
        done = subprocess.run([self.kerntime, "diff", "--fail-above", "2%", "--format", "json", old,
                               new], stdout=subprocess.PIPE, check=False)
        return {row["name"] for row in json.loads(done.stdout)["changes"] if row["fails_gate"]}

    def gate(self, pairs: int) -> None:
        false_alarms = caught = 0
        for _ in range(pairs):
            old = self.suite_result("old")
            false_alarms += bool(self.gate_failures(old, self.suite_result("again")))
            failures = self.gate_failures(old, self.suite_result("slower", "SLOWER=1"))
            caught += sum(name.startswith("arithmetic") for name in failures) == 2
        show("GPU", json.loads(old.read_text())["gpus"][0]["name"])
        show("unchanged suites that fail the 2% gate", f"{false_alarms} of {pairs}",
             "at most 1 in 20", 20 * false_alarms <= pairs)
        show("both 5% slowdowns caught", f"{caught} of {pairs}", "every time", caught == pairs)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--only", choices=("gpu", "host"))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options.build.resolve(), Path(scratch))
        if options.only != "gpu":
            command = benchmark.command_of_50_ms()
            benchmark.beside_hyperfine(command)
            benchmark.identical_commands(command, options.trials)
        if options.only != "host" and has_gpu(options.build):
            benchmark.gate(20)


if __name__ == "__main__":
    main()
