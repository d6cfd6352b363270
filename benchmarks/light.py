"""Runs programs untraced, with --light and fully traced, in turn, and compares the reports.

Each is a program or a PyTorch script, with its arguments, that prints "steps N step_ns T", as those
in tests/gpu/cases/loops do.
"""

import argparse
import json
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from measuring import Command, has_gpu, json_report, new_parser, parse_with_stages, show, under_nsys

IN_TURN = Path(__file__).with_name("in_turn.py")
KERNELS_COMPARED = 10
MOST_ERROR = {"light": 0.03, "full": 0.05}


def stem_of(command: str, options: argparse.Namespace) -> Path:
    words = (Path(word).stem for word in shlex.split(command))
    return Path(options.results, "_".join(words))


def ways_to_run(command: str, turn: int, options: argparse.Namespace) -> dict[str, Command]:
    words, stem = shlex.split(command), stem_of(command, options)
    python = [sys.executable, IN_TURN] * words[0].endswith(".py")
    kerntime = [options.build / "bin/kerntime", "run", "-o"]
    ways: dict[str, Command] = {
        "untraced": [*python, *words],
        "light": [*kerntime, f"{stem}.light.{turn}.kerntime", "--light", *python, *words],
        "full": [*kerntime, f"{stem}.full.{turn}.kerntime", *python, *words]}
    if options.nsys:  # a script that waits for its turn hangs under it
        ways["Nsight Systems"] = [*under_nsys(options.nsys, options.scratch / "nsys"), *python[:1],
                                  *words]
    if options.torch_profiler and python:
        ways["torch.profiler"] = [*python, "--profile", *words]
    return ways


def start(command: Command) -> subprocess.Popen[str]:
    return subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def measure(command: str, options: argparse.Namespace) -> None:
    runs = [way for turn in range(options.rounds)
            for way in ways_to_run(command, turn, options).items()]
    per_round = len(runs) // options.rounds
    waiting = {turn: start(words) for turn, (_, words) in enumerate(runs) if IN_TURN in words}
    for child in waiting.values():
        next((line for line in child.stdout or [] if line == "ready\n"), None)
    steps: dict[str, list[int]] = {}
    for turn, (mode, words) in enumerate(runs):
        output = (waiting.get(turn) or start(words)).communicate()[0]
        if found := re.search(r"step_ns (\d+)", output):
            steps.setdefault(mode, []).append(int(found[1]))
        else:
            show(command, f"failed, {mode}: {output[-2000:]}")
        # Saved in every round, so that a benchmark that is stopped keeps what it has.
        rounds = turn // per_round + 1
        if all(len(steps.get(way, [])) == rounds for way in ("untraced", *MOST_ERROR)):
            stem_of(command, options).with_suffix(".json").write_text(json.dumps(steps))


def compare_kernels(light: dict[str, Any], full: dict[str, Any]) -> list[tuple[float, bool]]:
    """For each of the longest kernels that was estimated: its error, and whether that was owned."""
    estimated = {one["signature"]: one for one in light["kernels"] if one["estimate"]}
    pairs = [(estimated[one["signature"]], one["total_ns"])
             for one in full["kernels"][:KERNELS_COMPARED] if one["signature"] in estimated]
    return [(abs(one["total_ns"] / total - 1),
             one["estimate"]["low_ns"] <= total <= one["estimate"]["high_ns"])
            for one, total in pairs]


def score(command: str, options: argparse.Namespace, found: dict[str, list[Any]]) -> None:
    stem = stem_of(command, options)
    steps = json.loads(stem.with_suffix(".json").read_text())
    truth = statistics.median(untraced := steps.pop("untraced"))
    words = [f"{truth / 1000:.4g} µs ({min(untraced) / truth - 1:+.1%} to "
             f"{max(untraced) / truth - 1:+.1%})"]
    reports, advice = {}, {}
    for mode, times in steps.items():
        words.append(f"{mode} {statistics.median(times) / truth:.3f}x")
        if mode not in MOST_ERROR:
            continue
        reports[mode] = [
            json_report(options.build / "bin/kerntime", f"{stem}.{mode}.{turn}.kerntime")
            for turn in range(len(times))]
        said = [one["steps"] for one in reports[mode]]
        if any(one["untraced_ns"] is None for one in said):
            return show(stem.name, f"no untraced step, {mode}")
        error = statistics.median(one["untraced_ns"] for one in said) / truth - 1
        advice[mode] = [[(top["kind"], top["line"]) for top in one["advice"][:1]]
                        for one in reports[mode]]
        found[mode].append(abs(error))
        found["owned"] += [one["untraced_low_ns"] <= truth <= one["untraced_high_ns"]
                           for one in said]
        words[-1] += f", untraced {error:+.1%}"
    found["advice"] += [one == other for one, other in zip(advice["light"], advice["full"])]
    if advice["light"] != advice["full"]:
        words.append(f"advice {advice}")
    show(stem.name, "; ".join(words))
    for light, full in zip(reports["light"], reports["full"]):
        found["kernels"] += compare_kernels(light, full)


def show_totals(found: dict[str, list[Any]]) -> None:
    def show_errors(what: str, errors: list[float], most: float) -> None:
        show(what, f"median {statistics.median(errors):.1%}, most {max(errors):.1%}",
             f"within {most:.0%}", max(errors) <= most)

    def show_count(what: str, cases: list[bool], share: float) -> None:
        show(what, f"{sum(cases)} of {len(cases)}", f"{share:.0%}",
             sum(cases) >= share * len(cases))

    for mode, most in MOST_ERROR.items():
        show_errors(f"The untraced step, from a {mode} recording", found[mode], most)
    show_count("The true step inside its stated range", found["owned"], 0.9)
    show_count("The same top advice in both", found["advice"], 1)
    if found["kernels"]:
        show_errors("Estimated totals against a full trace",
                    [error for error, _ in found["kernels"]], 0.05)
        show_count("Inside their intervals", [owned for _, owned in found["kernels"]], 0.9)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--nsys", type=Path)
    parser.add_argument("--torch-profiler", action="store_true")
    options = parse_with_stages(parser, "build/light_results")
    if options.only != "score":
        if not has_gpu(options.build):
            return
        options.results.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            options.scratch = Path(scratch)
            for command in options.commands:
                measure(command, options)
    if options.only == "measure":
        return
    found: dict[str, list[Any]] = defaultdict(list)
    for command in options.commands:
        if stem_of(command, options).with_suffix(".json").exists():
            score(command, options, found)
    if found["advice"]:
        show_totals(found)


if __name__ == "__main__":
    main()
