"""What the benchmark scripts share."""

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Sequence

Command = Sequence[object]


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: str

    def figure(self, name: str) -> float:
        found = re.search(rf"^{name} ([\d.]+)$", self.output, re.MULTILINE)
        if not found:
            raise SystemExit(f"no '{name}' in this output:\n{self.output}")
        return float(found[1])


def run(command: Command, keep_stdout: bool = True) -> Run:
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stderr=log,
                                 stdout=log if keep_stdout else subprocess.DEVNULL)
        usage = os.wait4(child.pid, 0)[2]
        seconds = time.perf_counter() - began
        log.seek(0)
        return Run(seconds, usage.ru_maxrss / 1000, log.read().decode(errors="replace"))


def json_report(kerntime: Path, recording: Path | str) -> Any:
    return json.loads(run([kerntime, "report", "--format", "json", recording]).output)


def under_nsys(nsys: Path | str, output: Path) -> list[object]:
    """Nsight Systems, tracing CUDA alone."""
    return [nsys, "profile", "-t", "cuda", "-s", "none", "--cpuctxsw", "none", "-f", "true",
            "-o", output]


def new_parser(description: str | None) -> argparse.ArgumentParser:
    """With the option that names the build to measure."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--build", type=Path, default=Path("build"))
    return parser


def parse_with_stages(parser: argparse.ArgumentParser, results: str) -> argparse.Namespace:
    """For a script that can measure where there is a GPU, and score its results elsewhere."""
    parser.add_argument("--results", type=Path, default=Path(results))
    parser.add_argument("--only", choices=["measure", "score"])
    return parser.parse_args()


def interleaved(commands: dict[str, Command], rounds: int) -> dict[str, list[Run]]:
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            runs[name].append(run(command))
    return runs


def median_of(runs: list[Run], name: str) -> float:
    return statistics.median(one.figure(name) for one in runs)


def show(what: str, figure: str, target: str = "", met: bool = True) -> None:
    verdict = f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""
    print(f"{what:<48}{figure}{verdict}", flush=True)


def has_gpu(build: Path) -> bool:
    example = build / "examples/naive_timer"
    found = example.exists() and "kernel time" in run([example]).output
    if not found:
        print("There is no usable GPU, so the parts that need one are skipped.")
    return found
