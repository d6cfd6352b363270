"""What loops.cuh is to the C++ programs here."""
import sys
import time

import torch


def is_fixed():
    return sys.argv[1:] == ["after"]


def timed_steps(count):
    yield from range(-5, 0)
    torch.cuda.synchronize()
    began = time.perf_counter_ns()
    yield from range(count)
    torch.cuda.synchronize()
    print("steps", count, "step_ns", (time.perf_counter_ns() - began) // count)
