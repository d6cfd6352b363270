"""Timers that print no reading, beside sleeps, deadlines and warm-ups that read the same clock."""

import ctypes
import os
import threading
import time
import timeit

ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
stand_in = ctypes.CDLL(os.environ["KERNTIME_CUPTI"])
stand_in.play()


def sleeps_before():
    time.sleep(0.001)
    a = time.perf_counter()
    stand_in.play_step()
    return time.perf_counter() - a


def sleeps_inside():
    a = time.perf_counter()
    stand_in.play_step()
    time.sleep(0.001)
    return time.perf_counter() - a


def times_out_after(lock):
    a = time.monotonic()
    stand_in.play_step()
    b = time.monotonic()  # with no timeout
    lock.acquire(timeout=0.001)
    return b - a


# This comes first, so that its number cannot agree with some timer's reading by chance.
for _ in range(2):
    time.sleep(0.15)
print("each nap lasts 150 ms", flush=True)
held = threading.Lock()
held.acquire()
sleeps_before()
sleeps_inside()
times_out_after(held)
timeit.timeit(stand_in.play_step, number=2)
timeit.Timer(stmt=stand_in.play_step).repeat(3, 2)
rates = [7 / timeit.timeit(stand_in.play_step, number=2)]
rates.append(7 / min(timeit.Timer(stand_in.play_step).repeat(3, 2)))
began = time.perf_counter()
while time.perf_counter() - began < 0.001:
    stand_in.play_step()
    time.sleep(0.002)
