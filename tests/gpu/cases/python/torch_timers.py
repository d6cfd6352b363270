"""Timers in PyTorch. A comment on each one's first line gives its model-labelled verdict."""

import time
import timeit

import torch
import torch.utils.benchmark
import triton.testing

a = torch.randn(4096, 4096, device="cuda")
a[0].cpu()  # waits, and warms up the copy in D

t = time.time()  # wrong: one-time-cost
a @ a
torch.cuda.synchronize()
print(f"A: {time.time() - t:.6f} s")

t = time.time()  # wrong: unwaited-work
a @ a
print(f"B: {time.time() - t:.6f} s")
torch.cuda.synchronize()

t = time.time()  # right
a @ a
torch.cuda.synchronize()
print(f"C: {time.time() - t:.6f} s")

product = a @ a
t = time.perf_counter()  # wrong: earlier-work
product[0].cpu()
print(f"D, copy: {(time.perf_counter() - t) * 1e3:.3f} ms")

start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
start.record()  # right
a @ a
stop.record()
torch.cuda.synchronize()
print(f"E: {start.elapsed_time(stop):.3f} ms")

start.record()  # wrong: wrong-unit
a @ a
stop.record()
torch.cuda.synchronize()
print(f"F: {start.elapsed_time(stop):.3f} s")

side = torch.cuda.Stream()
with torch.cuda.stream(side):
    a @ a
torch.cuda.synchronize()
start.record()  # wrong: wrong-stream
with torch.cuda.stream(side):
    a @ a
stop.record()
torch.cuda.synchronize()
print(f"G: {start.elapsed_time(stop):.3f} ms")

print(f"H: {timeit.timeit(lambda: a @ a, number=20) * 50:.4f} ms")  # wrong: unwaited-work
torch.cuda.synchronize()
took = timeit.timeit(lambda: (a @ a, torch.cuda.synchronize()), number=20)  # right
print(f"I: {took / 20 * 1e3:.4f} ms")
print(f"J: {triton.testing.do_bench(lambda: a @ a):.4f} ms")  # right
took = torch.utils.benchmark.Timer("a @ a", globals={"a": a}).timeit(20).mean  # right
print(f"K: {took * 1e3:.4f} ms")

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    a @ a
graph.replay()
torch.cuda.synchronize()

t = time.perf_counter()  # wrong: unwaited-work
graph.replay()
print(f"L: {(time.perf_counter() - t) * 1e3:.4f} ms")
torch.cuda.synchronize()

t = time.perf_counter()  # right
graph.replay()
torch.cuda.synchronize()
print(f"M: {(time.perf_counter() - t) * 1e3:.4f} ms")
