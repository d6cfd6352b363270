"""Ends a trace in one of several ways while a graph is in use, and checks the graph's result."""
import sys
import threading
import warnings

import torch

import kerntime

NODES = 20
side, count = torch.cuda.Stream(), torch.zeros(8, device="cuda", dtype=torch.int64)
x = torch.ones(1024, device="cuda")
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    torch.cuda._sleep(600_000_000 if sys.argv[1] == "running" else 1)
    for _ in range(NODES):
        count += 1
replays, done = 0, threading.Event()


def replay():
    global replays
    with torch.cuda.stream(side):
        graph.replay()
    replays += 1


def replay_until_done():
    while not done.is_set():
        replay()
        side.synchronize()
        done.wait(0.2 if sys.argv[1] == "seldom" else 0)


def on_a_helper():
    thread = threading.Thread(target=replay)
    thread.start()
    thread.join()


def record(work=lambda: (x + x).sum().item()):
    with kerntime.record():
        work()


def measure(work=lambda: x + x):
    return kerntime.measure(work, time_limit=0.05)


def beside_a_thread(trace, times=8):
    thread = threading.Thread(target=replay_until_done)
    thread.start()
    try:
        for _ in range(times):
            trace()
    finally:
        done.set()
        thread.join()


CASES = {"record": lambda: beside_a_thread(record),
         "measure": lambda: beside_a_thread(measure),
         "seldom": lambda: beside_a_thread(lambda: record(lambda: done.wait(1.05)), 1),
         "running": lambda: record(lambda: [replay() for _ in range(6)]),
         "helper": lambda: record(lambda: [on_a_helper() for _ in range(10)])}
warnings.filterwarnings("ignore", "CUPTI stays attached")
CASES[sys.argv[1]]()
torch.cuda.synchronize()
replay()  # with the records off, after which neither of these may detach
side.synchronize()
record()
stays = any("stays attached" in note for note in measure().notes)
replay()
side.synchronize()
print(f"right {count[0].item() == NODES * replays}, stays {stays}")
