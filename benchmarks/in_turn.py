"""Imports PyTorch, waits for standard input to close, and then runs a script.

Importing takes longer than most loops do, so light.py starts its processes together and lets them
take turns. With --profile, the script runs under torch.profiler.
"""

import contextlib
import os
import runpy
import sys

import torch
import torch._dynamo  # which the first optimizer would import

if __name__ == "__main__":
    profiles = sys.argv[1] == "--profile"
    sys.argv = sys.argv[1 + profiles:]
    sys.path.insert(0, os.path.dirname(sys.argv[0]))
    print("ready", flush=True)
    sys.stdin.read()
    with (torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) if profiles
          else contextlib.nullcontext()):
        runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
