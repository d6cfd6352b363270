"""Libraries' benchmarks, of which only rates are printed. The verdicts are model-labelled."""

import cupy
import cupyx.profiler
import torch
import triton
import triton.language as tl
from torch.utils import benchmark


@triton.autotune([triton.Config({"BLOCK": size}) for size in (256, 1024)], key=[])
@triton.jit
def halve(values, BLOCK: tl.constexpr):
    places = values + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(places, tl.load(places) / 2)


x = torch.ones(1 << 26, device="cuda")
y = cupy.ones(1 << 26, dtype=cupy.float32)
halve[lambda chosen: (x.numel() // chosen["BLOCK"],)](x)

milliseconds = triton.testing.do_bench(x.neg_, warmup=1, rep=5)  # right
print(f"{x.numel() / milliseconds / 1e6:.0f} elements a nanosecond")
result = benchmark.Timer("x.neg_()", globals={"x": x}).timeit(20)  # right
print(f"{x.numel() / result.median / 1e9:.0f} elements a nanosecond")
result = cupyx.profiler.benchmark(lambda: y.fill(2), n_repeat=20)  # right
print(f"{y.size / result.gpu_times.mean() / 1e9:.0f} elements a nanosecond")
