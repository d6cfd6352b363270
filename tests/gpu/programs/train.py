"""A small PyTorch training loop, then one matrix product timed rightly twice and wrongly once."""

import time

import torch


def train(steps: int) -> None:
    model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.ReLU(), torch.nn.Linear(256, 1))
    model = model.cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    inputs = torch.randn(64, 256, device="cuda")
    for _ in range(steps):
        with torch.cuda.nvtx.range("step"):
            optimizer.zero_grad()
            model(inputs).square().mean().backward()
            optimizer.step()


def time_product() -> None:
    matrix = torch.randn(4096, 4096, device="cuda")
    torch.mm(matrix, matrix)
    torch.cuda.synchronize()

    began = time.perf_counter()
    torch.mm(matrix, matrix)
    print(f"matmul: {(time.perf_counter() - began) * 1e3:.4f} ms")
    torch.cuda.synchronize()

    began = time.time()
    torch.mm(matrix, matrix)
    torch.cuda.synchronize()
    print(f"synchronized: {time.time() - began:.6f} s")

    start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    torch.mm(matrix, matrix)
    stop.record()
    stop.synchronize()
    print(f"events: {start.elapsed_time(stop):.3f} ms")


if __name__ == "__main__":
    train(20)
    time_product()
