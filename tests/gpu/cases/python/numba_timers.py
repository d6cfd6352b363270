"""Timers in numba. A comment on each one's first line gives its model-labelled verdict."""

import math
from timeit import default_timer

import numpy as np
from numba import cuda

np.row_stack = np.vstack  # numba-cuda needs this name, which NumPy 2.5 dropped


@cuda.jit
def iterate(x):
    i = cuda.grid(1)
    value = x[i]
    for _ in range(400):
        value = math.sin(value) + x[i]
    x[i] = value


x = cuda.to_device(np.ones(1 << 23, dtype=np.float32))
launch = iterate[x.size // 256, 256]
cuda.synchronize()

t = default_timer()  # wrong: one-time-cost
launch(x)
cuda.synchronize()
print("A:", default_timer() - t)

t = default_timer()  # wrong: unwaited-work
launch(x)
print("B:", default_timer() - t)
cuda.synchronize()

t = default_timer()  # right
launch(x)
cuda.synchronize()
print("C:", default_timer() - t)
