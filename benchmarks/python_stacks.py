"""Measures what Python's frames add, beside a kerntime that records none. It needs PyTorch."""

import argparse
import sys
import time
from pathlib import Path
from typing import Callable

from measuring import interleaved, median_of, show


def quickest_us(work: Callable[[], object], repeats: int) -> float:
    import torch

    def block() -> float:
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(repeats):
            work()
        torch.cuda.synchronize()
        return (time.perf_counter() - began) / repeats * 1e6

    return min(block() for _ in range(40))


def nested(depth: int, work: Callable[[], float]) -> float:
    return nested(depth - 1, work) if depth else work()


def workload() -> None:
    import torch

    value = torch.zeros(1, device="cuda")
    print(f"launch {nested(14, lambda: quickest_us(value.neg_, 2000)):.3f}")  # under 20 frames
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(8, 32, 128, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    print(f"step {quickest_us(step, 5):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--earlier", type=Path, required=True, help="a kerntime without frames")
    options = parser.parse_args()
    program = [sys.executable, __file__, "workload"]
    runs = interleaved({"now": [options.build / "bin/kerntime", "run", *program],
                        "earlier": [options.earlier, "run", *program]}, 3)
    for name in ("launch", "step"):
        show(f"µs per {name}, each run", "; ".join(
            f"{tool} " + " ".join(f"{one.figure(name):.2f}" for one in runs[tool]) for tool in runs))
    launch = median_of(runs["now"], "launch") - median_of(runs["earlier"], "launch")
    show("added to a launch", f"{launch:.2f} µs", "at most 0.5 µs", launch <= 0.5)
    share = median_of(runs["now"], "step") / median_of(runs["earlier"], "step") - 1
    show("added to a training step", f"{share:.1%}", "at most 3%", share <= 0.03)


if __name__ == "__main__":
    workload() if sys.argv[1:] == ["workload"] else main()
