"""Timers in CuPy. A comment on each one's first line gives its model-labelled verdict."""

import time

import cupy as cp

iterate = cp.ElementwiseKernel(
    "float32 x", "float32 y", "y = x; for (int k = 0; k < 200; ++k) y = sinf(y) + x;", "iterate")
x = cp.ones(1 << 24, dtype=cp.float32)
y = cp.empty_like(x)
cp.cuda.Device().synchronize()

t = time.perf_counter()  # wrong: one-time-cost
iterate(x, y)
cp.cuda.Device().synchronize()
print(f"A: {(time.perf_counter() - t) * 1e3:.3f} ms")

t = time.perf_counter()  # wrong: unwaited-work
iterate(x, y)
print(f"B: {(time.perf_counter() - t) * 1e3:.3f} ms")
cp.cuda.Device().synchronize()

t = time.perf_counter()  # right
iterate(x, y)
cp.cuda.Stream.null.synchronize()
print(f"C: {(time.perf_counter() - t) * 1e3:.3f} ms")

t = time.perf_counter()  # right
iterate(x, y)
y[:1].get()
print(f"D: {(time.perf_counter() - t) * 1e3:.3f} ms")

start, stop = cp.cuda.Event(), cp.cuda.Event()
start.record()  # right
iterate(x, y)
stop.record()
stop.synchronize()
print(f"E: {cp.cuda.get_elapsed_time(start, stop):.3f} ms")
