"""What host_loop.cpp is, as a script."""
import ctypes
import os
import time


def prepare():
    until = time.monotonic() + 0.001
    while time.monotonic() < until: pass  # noqa: E701, computes


ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).InitializeInjection()
stand_in = ctypes.CDLL(os.environ["KERNTIME_CUPTI"])
stand_in.play()
for _ in range(200):
    stand_in.play_step()
    prepare()
    # The lines are far apart, since a table of lines codes long steps in another way.
    #
    #
    time.sleep(0.004)  # sleeps
