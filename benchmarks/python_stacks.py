"""Measures what Python's frames add, beside a kerntime that records none. It needs PyTorch.

Several processes run under each kerntime, since no two processes are equally fast. All start at
once, and then take turns, so that a busy spell on the host falls on both sides alike.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

from measuring import new_parser, show

PROCESSES = 15
TURNS = 12


def mean_us(work: Callable[[], object], repeats: int) -> float:
    import torch

    torch.cuda.synchronize()
    began = time.perf_counter()
    for _ in range(repeats):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - began) / repeats * 1e6


def nested(depth: int, work: Callable[[], float]) -> float:
    return nested(depth - 1, work) if depth else work()


def workload() -> None:
    import torch

    value = torch.zeros(1, device="cuda")
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(8, 32, 128, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    while True:
        launch = nested(14, lambda: mean_us(value.neg_, 2000))  # under 20 frames
        print(launch, mean_us(step, 4), flush=True)
        if not sys.stdin.readline():
            return


class Worker:
    def __init__(self, kerntime: Path) -> None:
        self.process = subprocess.Popen(
            [kerntime, "run", sys.executable, __file__, "workload"], text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.turns: list[list[float]] = []

    def read(self) -> list[float]:
        assert self.process.stdout
        figures = [float(word) for word in self.process.stdout.readline().split()]
        if not figures:
            raise SystemExit(f"This failed: {sys.executable} {__file__} workload")
        return figures

    def take_turn(self) -> None:
        print(file=self.process.stdin)
        self.turns.append(self.read())


def added(now: list[Worker], earlier: list[Worker], column: int, name: str) -> tuple[float, float]:
    """Gives the difference, and the earlier figure. Each is a median of processes' best turns."""
    best = [sorted(min(turn[column] for turn in one.turns) for one in side)
            for side in (now, earlier)]
    for tool, figures in zip(("now", "earlier"), best):
        show(f"µs per {name} in each process, {tool}", " ".join(f"{us:.2f}" for us in figures))
    return statistics.median(best[0]) - statistics.median(best[1]), statistics.median(best[1])


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--earlier", type=Path, required=True, help="a kerntime without frames")
    options = parser.parse_args()
    workers = [Worker(kerntime) for kerntime
               in (options.build / "bin/kerntime", options.earlier) * PROCESSES]
    for worker in workers:
        worker.read()  # its warm-up
    for worker in workers * TURNS:
        worker.take_turn()
    launch, _ = added(workers[0::2], workers[1::2], 0, "launch")
    show("added to a launch", f"{launch:.2f} µs", "at most 0.5 µs", launch <= 0.5)
    step, whole = added(workers[0::2], workers[1::2], 1, "step")
    show("added to a training step", f"{step / whole:.1%}", "at most 3%", step / whole <= 0.03)
    for worker in workers:
        assert worker.process.stdin
        worker.process.stdin.close()
    for worker in workers:
        worker.process.wait()


if __name__ == "__main__":
    workload() if sys.argv[1:] == ["workload"] else main()
