"""Trains a small transformer, whose host is the limit, for so many steps. Prints the mean step."""

import sys
import time

import torch


def main(steps: int) -> None:
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
    batch = torch.randn(8, 32, 128, device="cuda")
    for step in range(-5, steps):
        if step == 0:
            torch.cuda.synchronize()
            began = time.perf_counter_ns()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
    torch.cuda.synchronize()
    print("steps", steps, "step_ns", (time.perf_counter_ns() - began) // steps)


if __name__ == "__main__":
    main(int(sys.argv[1]))
