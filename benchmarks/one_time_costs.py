"""Measures what kerntime adds once to a run: a calibration, the counters and a first launch."""

import re
import statistics
import tempfile
from pathlib import Path

from measuring import has_gpu, interleaved, json_report, new_parser, run, show

ROUNDS = 7


def options_costs(kerntime: Path, program: Path) -> None:
    plain = [kerntime, "run", "--calibrate", "never"]
    runs = interleaved({"plain": [*plain, program], "--counters": [*plain, "--counters", program],
                        "a calibration": [kerntime, "run", "--calibrate", "always", program]},
                       ROUNDS)
    base = runs.pop("plain")
    for name, others in runs.items():
        pairs = list(zip(others, base))
        seconds = statistics.median(one.seconds - other.seconds for one, other in pairs)
        memory = statistics.median(one.peak_mb - other.peak_mb for one, other in pairs)
        show(f"Added by {name}", f"{seconds:.2f} s, and {memory:.0f} MB of the host's memory")


def first_launch(kerntime: Path, program: Path, recording: Path) -> None:
    readings: dict[str, list[float]] = {"untraced": [], "traced": [], "estimated": []}
    for _ in range(ROUNDS):
        printed = re.findall(r"([\d.]+) ms", run([program]).output)
        readings["untraced"].append(1000 * float(printed[0]))
        run([kerntime, "run", "-o", recording, program])
        timer = json_report(kerntime, recording)["timers"][0]
        readings["traced"].append(timer["reading_ns"] / 1000)
        readings["estimated"].append((timer["reading_ns"] - timer["holds"]["recorder_ns"]) / 1000)
    for name, times in readings.items():
        show(f"A timer around a first launch, {name}",
             f"{statistics.median(times):.0f} µs ({min(times):.0f} to {max(times):.0f})")


def main() -> None:
    build = new_parser(__doc__).parse_args().build
    if not has_gpu(build):
        return
    kerntime, program = build / "bin/kerntime", build / "tests/programs/first_launch_cost"
    options_costs(kerntime, program)
    with tempfile.TemporaryDirectory() as scratch:
        first_launch(kerntime, program, Path(scratch, "first.kerntime"))


if __name__ == "__main__":
    main()
