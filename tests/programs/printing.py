"""Prints COUNT lines of timers or of data, each under a name of its own, and then a timer."""

import random
import sys
import time


def name() -> str:
    return "".join(random.choices("abcdefghijklmnopqrstuvwxyz", k=7))


def data_line(shape: str) -> str:
    value = random.uniform(1, 99)
    if shape == "people":
        first, last = random.choices(FEW_NAMES, k=2)
        return f"{first} {last}: {value:.1f} ms"
    if shape == "short":
        return f"{name()} ran it in {value / 10:.1f} s"
    if shape == "prose":
        return f"{name()} {name()}, {name()} {value:.3f} s"
    return f"runner {name()} finished in {value:.2f} s"


random.seed(1)
FEW_NAMES = [name() for _ in range(40)]
kind, count = sys.argv[1], int(sys.argv[2])
for _ in range(count):
    start = time.perf_counter()
    sum(range(random.randrange(100, 3000)))
    if kind == "short":
        time.sleep(random.uniform(0.001, 0.01))
    took = time.perf_counter() - start
    print(f"test_{name()} took {took * 1e3:.4f} ms" if kind == "timers" else data_line(kind))
start = time.perf_counter()
time.sleep(0.02)
# A last digit that is never 0, since a round number is weak evidence.
print(f"saving took {time.perf_counter() - start + 3e-10:.10f} s")
