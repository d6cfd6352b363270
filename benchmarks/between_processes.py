"""Runs unchanged programs many times, and shows how far each row of `kerntime diff` moves."""

import json
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any, Callable

from measuring import Command, has_gpu, new_parser, run, show

PAIRS = 6


def programs(build: Path) -> dict[str, Callable[[Path], Command]]:
    """Each gives the command that saves one result in that file."""
    kerntime, examples = build / "bin/kerntime", build / "examples"
    return {
        "kernels": lambda file: [build / "benchmarks/regressions", "--json", file],
        "square": lambda file: [examples / "square", "--axis", "n=1000,2^22", "--json", file],
        "heat": lambda file: [kerntime, "run", "--calibrate", "never", "-o", file,
                              examples / "heat", "gpu"]}


def changes_in_a_pair(kerntime: Path, saving: Callable[[Path], Command]) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, "old"), Path(scratch, "new")]
        for file in files:
            run(saving(file))
        return json.loads(run([kerntime, "diff", "--format", "json", *files]).output)["changes"]


def main() -> None:
    build = new_parser(__doc__).parse_args().build
    if not has_gpu(build):
        return
    for program, saving in programs(build).items():
        rows = defaultdict(list)
        for _ in range(PAIRS):
            for change in changes_in_a_pair(build / "bin/kerntime", saving):
                rows[change["name"]].append(change)
        for name, changes in rows.items():
            times = [change[side] / 1000 for change in changes for side in ("old_ns", "new_ns")]
            mean, deviation = statistics.mean(times), statistics.stdev(times)
            called = sum(change["verdict"] in ("slower", "faster") for change in changes)
            show(f"{program}: {name} ", f"{mean:.4g} µs, deviation {deviation:.3g} µs "
                 f"({deviation / mean:.2%}); called different in {called} of {len(changes)}")


if __name__ == "__main__":
    main()
