"""Timers as scripts write them. Each prints the lines at which it starts and stops."""

import contextlib
import datetime
import functools
import logging
import sys
import threading
import time
import timeit


def here():
    return sys._getframe(1).f_lineno


def show(name, first, last, seconds):
    print(f"{name} at L{first}_{last}_ took {seconds * 1e3:.6f} ms")


def clocks():
    t, first = time.time(), here()
    time.sleep(0.003)
    show("wall", first, here(), time.time() - t)

    t, first = time.perf_counter(), here()
    time.sleep(0.004)
    show("counter", first, here(), time.perf_counter() - t)

    t, first = time.monotonic_ns(), here()
    time.sleep(0.005)
    show("nanoseconds", first, here(), (time.monotonic_ns() - t) / 1e9)

    t, first = datetime.datetime.now(), here()
    time.sleep(0.006)
    show("dates", first, here(), (datetime.datetime.now() - t).total_seconds())

    show("library", here(), here(), timeit.timeit(lambda: time.sleep(0.007), number=1))


def timed(function):
    @functools.wraps(function)
    def wrapper():
        t, first = time.perf_counter(), here()
        function()
        show("decorated", first, here(), time.perf_counter() - t)
    return wrapper


@contextlib.contextmanager
def managed():
    t, first = time.perf_counter(), here()
    yield
    show("managed", first, here(), time.perf_counter() - t)


class Hot:
    def __init__(self):
        t, first = time.perf_counter(), here()
        sum(range(20000))
        show("constructor", first, here(), time.perf_counter() - t)


def spin(until):
    while not until.is_set():
        sum(range(100))


clocks()
timed(lambda: time.sleep(0.008))()
with managed():
    time.sleep(0.009)
done = threading.Event()
rival = threading.Thread(target=spin, args=(done,))
rival.start()
for _ in range(100):
    Hot()
done.set()
logging.warning("that was all")
