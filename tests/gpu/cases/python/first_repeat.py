"""Timers whose first repeat pays for what a library does once."""
import time

import torch

data = torch.rand(1024, 1024)
start = time.time()  # wrong: one-time-cost
pinned = data.pin_memory()
print("time to pin the data", time.time() - start)

x = torch.randn(1 << 24, device="cuda", requires_grad=True)
slope = torch.randn(1 << 24, device="cuda")
torch.cuda.synchronize()
start = time.time()  # wrong: one-time-cost
for _ in range(300):
    x.sin().backward(slope)
torch.cuda.synchronize()
print(f"step: {(time.time() - start) / 300:.6f} s")

start = time.time()
for turn in range(60):
    if turn == 10:
        torch.cuda.synchronize()
        start = time.time()  # right
    slope.sort()
torch.cuda.synchronize()
end = time.time()
print(f"{50 * 37 / (end - start):.1f} items/s")
