"""A healthy loop: power iteration, whose read-back costs next to nothing."""
import torch
from loops import timed_steps

matrix = torch.randn(8192, 8192, device="cuda")
block = torch.randn(8192, 4096, device="cuda")
for step in timed_steps(60):
    block = matrix @ block
    block /= block.abs().max().item()
