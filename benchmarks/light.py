"""Runs programs untraced, with --light and fully traced, in turn, and compares the reports.

Each program prints "steps N step_ns T", as those in tests/gpu/cases/loops do.
"""

import argparse
import json
import re
import shlex
import statistics
from pathlib import Path
from typing import Any

from measuring import has_gpu, json_report, parse_with_stages, run, show

MODES: dict[str, list[str] | None] = {"untraced": None, "light": ["--light"], "full": []}
KERNELS_COMPARED = 10


def stem_of(command: str, options: argparse.Namespace) -> Path:
    words = (Path(word).stem for word in shlex.split(command))
    return Path(options.results, "_".join(words))


def measure(command: str, options: argparse.Namespace) -> None:
    steps: dict[str, list[int]] = {mode: [] for mode in MODES}
    stem = stem_of(command, options)
    for turn in range(options.rounds):
        for mode, flags in MODES.items():
            front = [] if flags is None else [options.build / "bin/kerntime", "run", *flags, "-o",
                                              f"{stem}.{mode}.{turn}.kerntime"]
            output = run([*front, *shlex.split(command)]).output
            found = re.search(r"step_ns (\d+)", output)
            if not found:
                return show(command, f"failed, {mode}: {output[-2000:]}")
            steps[mode].append(int(found[1]))
    stem.with_suffix(".json").write_text(json.dumps(steps))


def compare_kernels(light: dict[str, Any], full: dict[str, Any]) -> list[tuple[float, bool]]:
    """For each of the longest kernels that was estimated: its error, and whether that was owned."""
    estimated = {one["signature"]: one for one in light["kernels"] if one["estimate"]}
    pairs = [(estimated[one["signature"]], one["total_ns"])
             for one in full["kernels"][:KERNELS_COMPARED] if one["signature"] in estimated]
    return [(abs(one["total_ns"] / total - 1),
             one["estimate"]["low_ns"] <= total <= one["estimate"]["high_ns"])
            for one, total in pairs]


def score(command: str, options: argparse.Namespace) -> list[tuple[float, bool]]:
    stem = stem_of(command, options)
    steps = json.loads(stem.with_suffix(".json").read_text())
    truth = statistics.median(steps["untraced"])
    words, reports = [], {}
    for mode in ("light", "full"):
        reports[mode] = [
            json_report(options.build / "bin/kerntime", f"{stem}.{mode}.{turn}.kerntime")
            for turn in range(len(steps[mode]))]
        said = statistics.median(one["steps"]["untraced_ns"] or 0 for one in reports[mode])
        advice = {one["advice"][0]["line"] if one["advice"] else None for one in reports[mode]}
        words.append(f"{mode} {statistics.median(steps[mode]) / truth:.3f}x, untraced "
                     f"{said / truth - 1:+.1%}, advice at {', '.join(map(str, advice))}")
    show(stem.name, "; ".join(words))
    return [pair for light, full in zip(reports["light"], reports["full"])
            for pair in compare_kernels(light, full)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    options = parse_with_stages(parser, "build/light_results")
    if options.only != "score":
        if not has_gpu(options.build):
            return
        options.results.mkdir(parents=True, exist_ok=True)
        for command in options.commands:
            measure(command, options)
    if options.only == "measure":
        return
    kernels = [pair for command in options.commands
               if stem_of(command, options).with_suffix(".json").exists()
               for pair in score(command, options)]
    if kernels:
        errors, inside = [error for error, _ in kernels], sum(owned for _, owned in kernels)
        show("Estimated totals against a full trace",
             f"median {statistics.median(errors):.1%}, most {max(errors):.1%}", "within 5%",
             max(errors) <= 0.05)
        show("Inside their intervals", f"{inside} of {len(kernels)}", "90%",
             inside >= 0.9 * len(kernels))


if __name__ == "__main__":
    main()
