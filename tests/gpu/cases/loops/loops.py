"""What loops.cuh is to the C++ programs here."""
import sys
import time

import torch


def is_fixed():
    return sys.argv[1:] == ["after"]


def as_graph(work):
    with torch.cuda.stream(torch.cuda.Stream()):
        work()  # a capture allows no first-use set-up
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    return graph.replay


def timed_steps(count):
    yield from range(-5, 0)
    torch.cuda.synchronize()
    began = time.perf_counter_ns()
    yield from range(count)
    torch.cuda.synchronize()
    print("steps", count, "step_ns", (time.perf_counter_ns() - began) // count)
