"""Times the six kernels of accuracy.cu with Triton's do_bench. Needs CuPy, PyTorch and Triton."""

import time
from functools import partial

import cupy
import torch
import triton.testing

KERNELS = r"""
extern "C" __global__ void empty() {}
extern "C" __global__ void square(float* x) { x[blockIdx.x * 4 + threadIdx.x] *= 1.0f; }
extern "C" __global__ void spin(unsigned long long ns) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < ns);
}"""


def main() -> None:
    kernel = cupy.RawModule(code=KERNELS).get_function
    torch.zeros(1, device="cuda")
    work = {"empty": partial(kernel("empty"), (1,), (1,), ()),
            "square": partial(kernel("square"), (250,), (4,), (cupy.ones(1000, cupy.float32),))}
    for length in (1, 10, 100, 1000):
        work[f"spin{length}"] = partial(kernel("spin"), (1,), (1,), (cupy.uint64(length * 1000),))
    triton.testing.do_bench(work["empty"])  # its own start-up is not counted
    began = time.perf_counter()
    for name, launch in work.items():
        print(f"{name} {triton.testing.do_bench(launch, return_mode='median') * 1e6:.1f}")
    print(f"six_seconds {time.perf_counter() - began:.3f}")


if __name__ == "__main__":
    main()
