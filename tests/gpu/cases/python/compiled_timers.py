"""Timers around compilers. A comment on each one's first line gives its model-labelled verdict."""

import time

import torch
import triton
import triton.language as tl


@triton.jit
def double(values, block: tl.constexpr):
    places = values + tl.program_id(0) * block + tl.arange(0, block)
    tl.store(places, 2 * tl.load(places))


@torch.compile
def smooth(values):
    return (values.sin() + values.cos()).tanh()


x = torch.ones(1 << 28, device="cuda")
torch.cuda.synchronize()

t = time.perf_counter()  # wrong: one-time-cost
double[(x.numel() // 1024,)](x, 1024)
torch.cuda.synchronize()
print(f"A: {(time.perf_counter() - t) * 1e3:.3f} ms")

t = time.perf_counter()  # wrong: one-time-cost
smooth(x)
torch.cuda.synchronize()
print(f"B: {(time.perf_counter() - t) * 1e3:.3f} ms")
smooth(x)
torch.cuda.synchronize()

t = time.perf_counter()  # right
smooth(x)
torch.cuda.synchronize()
print(f"C: {(time.perf_counter() - t) * 1e3:.3f} ms")


def rate():
    began = time.perf_counter()  # wrong: unwaited-work
    for _ in range(20):
        smooth(x)
    print(f"{20 / (time.perf_counter() - began):.1f} images/s")


rate()
torch.cuda.synchronize()

t = time.perf_counter()  # kerntime: ignore
smooth(x)
print(f"D: {(time.perf_counter() - t) * 1e3:.3f} ms")
