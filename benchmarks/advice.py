"""Sets the advice on each loop in a folder against what its fix really gains, untraced."""

import argparse
import contextlib
import io
import json
import multiprocessing
import re
import runpy
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from measuring import has_gpu, json_report, new_parser, parse_with_stages, run, show

KINDS = {"wait": "blocking-call-in-loop", "allocation": "allocation-in-loop",
         "pageable": "pageable-copies", "overlap": "copies-could-overlap",
         "launches": "launch-bound", "host": "host-work"}
Truth = dict[str, list[int]]
MOST_WARM_UP_STEPS = 10


def output_of_script(script: Path, version: str) -> str:
    sys.argv = [str(script), version]
    sys.path.insert(0, str(script.parent))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        runpy.run_path(str(script), run_name="__main__")
    return output.getvalue()


def untraced(source: Path, binaries: Path, version: str) -> tuple[int, int]:
    """The count of steps and their mean. A script is forked from a Python that has PyTorch."""
    if source.suffix == ".py":
        with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as child:
            output = child.submit(output_of_script, source, version).result()
    else:
        output = run([binaries / source.stem, version]).output
    found = re.search(r"steps (\d+) step_ns (\d+)", output)
    if not found:
        raise RuntimeError(output)
    return int(found[1]), int(found[2])


def blamed_lines(source: Path) -> dict[int, str]:
    marks = (re.search(r"blame: (\w+)$", line) for line in source.read_text().splitlines())
    return {number: KINDS[mark[1]] for number, mark in enumerate(marks, 1) if mark}


def measure(source: Path, options: argparse.Namespace) -> None:
    truth: Truth = {"before": [], "after": []}
    for turn in range(options.rounds):
        for version in truth if blamed_lines(source) else ["before"]:
            count, step = untraced(source, options.binaries, version)
            truth[version].append(step)
        if turn == 0:
            program = ([sys.executable, source] if source.suffix == ".py"
                       else [options.binaries / source.stem])
            run([options.build / "bin/kerntime", "run", "-o",
                 options.results / f"{source.stem}.kerntime", *program, "before"])
    (options.results / f"{source.stem}.json").write_text(json.dumps({**truth, "count": [count]}))


def score(source: Path, options: argparse.Namespace) -> dict[str, float]:
    truth: Truth = json.loads((options.results / f"{source.stem}.json").read_text())
    report: dict[str, Any] = json_report(options.build / "bin/kerntime",
                                         options.results / f"{source.stem}.kerntime")
    steps, advice, blamed = report["steps"], report["advice"], blamed_lines(source)
    before = statistics.median(truth["before"])
    scores = {"counted": 0 <= steps["count"] - truth["count"][0] <= MOST_WARM_UP_STEPS,
              "untraced": abs(steps["untraced_ns"] / before - 1)}
    words = f"{steps['count']} steps, untraced {steps['untraced_ns'] / before - 1:+.1%}; "
    if blamed:
        true = 1 - statistics.median(truth["after"]) / before
        said = next((one["gain_share"] for one in advice if one["kind"] in blamed.values()), 0)
        scores["line"] = bool(advice) and advice[0]["line"] in blamed
        scores["gain"] = abs(said - true)
        words += f"gain {said:.0%}, truly {true:.0%}; {'right' if scores['line'] else 'WRONG'}: "
    else:
        scores["quiet"] = not advice
        words += "healthy: "
    show(source.name, words + (", ".join(f"{a['kind']}:{a['line']}" for a in advice) or "none"))
    return scores


def show_totals(all_scores: list[dict[str, float]]) -> None:
    def column(name: str) -> list[float]:
        return [scores[name] for scores in all_scores if name in scores]

    for what, name, share in [("The top advice names the right line", "line", 0.9),
                              ("No advice on a healthy loop", "quiet", 1),
                              ("Steps counted exactly, but for warm-up", "counted", 1)]:
        found = column(name)
        show(what, f"{sum(found)} of {len(found)}", f"{share:.0%}",
             sum(found) >= share * len(found))
    for what, name, median in [("Error of the gain", "gain", 0.05),
                               ("Error of the untraced step", "untraced", 0.1)]:
        if found := column(name):
            middle = statistics.median(found)
            show(what, f"median {middle:.1%}, most {max(found):.1%}",
                 f"each within 10%, the median within {median:.0%}",
                 max(found) <= 0.1 and middle <= median)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--loops", type=Path, default=Path("tests/gpu/cases/loops"))
    parser.add_argument("--binaries", type=Path, default=Path("build/tests/loops"))
    parser.add_argument("--rounds", type=int, default=3)
    options = parse_with_stages(parser, "build/loop_results")
    sources = [one for one in sorted(options.loops.resolve().iterdir())
               if one.suffix in (".cu", ".py") and one.stem != "loops"]
    if options.only != "score":
        if not has_gpu(options.build):
            return
        multiprocessing.set_forkserver_preload(["torch", "torch._dynamo"])
        options.results.mkdir(parents=True, exist_ok=True)
        for source in sources:
            try:
                measure(source, options)
            except RuntimeError as failure:
                show(source.name, f"failed: {failure}")
    if options.only != "measure":
        show_totals([score(source, options) for source in sources
                     if (options.results / f"{source.stem}.json").exists()])


if __name__ == "__main__":
    main()
