"""Checks kerntime's kernel counts and totals against torch.profiler's, on the same work.

CUPTI serves one tool at a time, so the work runs twice, in two processes.
"""

import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Callable

from measuring import new_parser, run, show

STEPS = 50
Kernels = dict[str, list[float]]  # by name: calls, and nanoseconds


def make_step() -> Callable[[], None]:
    """A training step of a small convolutional network, and a Triton kernel."""
    import torch
    from torch import nn
    from triton_kernel import add

    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv2d(3, 64, 3), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 64, 3),
                          nn.AdaptiveAvgPool2d(8), nn.Flatten(), nn.Linear(4096, 10)).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    images = torch.randn(64, 3, 64, 64, device="cuda")
    labels = torch.randint(10, (64,), device="cuda")
    vector = torch.randn(1 << 22, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        add(vector, vector)

    return step


def work(profiled_to: Path | None) -> None:
    import torch

    step = make_step()

    def steps(count: int) -> None:
        for _ in range(count):
            step()
        torch.cuda.synchronize()

    steps(5)
    if profiled_to:
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            steps(STEPS)
        profile.export_chrome_trace(str(profiled_to))
    else:
        with torch.cuda.profiler.profile():
            steps(STEPS)


def check(kerntime: Path, scratch: Path) -> None:
    itself = [sys.executable, Path(__file__).resolve(), "--work"]
    profiled = run([*itself, "--profiled-to", scratch / "trace.json"])
    if not (scratch / "trace.json").exists():
        raise SystemExit(profiled.output)
    run([kerntime, "run", "-o", scratch / "run.kerntime", *itself])
    reported = run([kerntime, "report", "--format", "json", scratch / "run.kerntime"])
    theirs: Kernels = defaultdict(lambda: [0.0, 0.0])
    ours: Kernels = defaultdict(lambda: [0.0, 0.0])
    for event in json.loads((scratch / "trace.json").read_text())["traceEvents"]:
        if event.get("cat") == "kernel":
            theirs[event["name"]][0] += 1
            theirs[event["name"]][1] += 1000 * event["dur"]
    report = json.loads(reported.output)
    for kernel in report["kernels"]:
        ours[kernel["signature"]][0] += kernel["calls"]
        ours[kernel["signature"]][1] += kernel["total_ns"]

    show("GPU", report["gpu"]["devices"][0]["name"])
    names = ours.keys() | theirs.keys()
    differing = [name for name in names if ours[name][0] != theirs[name][0]]
    calls, totals = ([sum(row[column] for row in side.values()) for side in (ours, theirs)]
                     for column in (0, 1))
    show("launches: kerntime, torch.profiler",
         f"{calls[0]:.0f}, {calls[1]:.0f}, of {len(names)} kernels",
         "equal for every kernel", not differing)
    show("kernel time: kerntime, torch.profiler",
         f"{totals[0] / 1e6:.2f} ms, {totals[1] / 1e6:.2f} ms")
    shared = [name for name in names if theirs[name][1] and ours[name][1]]
    worst = max(shared, key=lambda name: abs(ours[name][1] / theirs[name][1] - 1))
    means = [side[worst][1] / side[worst][0] for side in (ours, theirs)]
    show("the kernel that differs most, for each call", f"{means[0]:.0f} ns, {means[1]:.0f} ns")
    for name in differing:
        show("  counts differ", f"{ours[name][0]:.0f}, {theirs[name][0]:.0f}: {name}")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--work", action="store_true", help="do the work that is measured")
    parser.add_argument("--profiled-to", type=Path)
    options = parser.parse_args()
    if options.work:
        return work(options.profiled_to)
    probe = run([sys.executable, "-c", "import torch, triton; print(torch.cuda.is_available())"])
    if "True" not in probe.output.split():
        return show("torch.profiler", "not available: it needs PyTorch, Triton and a GPU")
    with tempfile.TemporaryDirectory() as scratch:
        check(options.build / "bin/kerntime", Path(scratch))


if __name__ == "__main__":
    main()
