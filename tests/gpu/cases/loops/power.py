"""A healthy loop: power iteration, whose read-back costs next to nothing."""
import torch
from loops import timed_steps

matrix = torch.randn(6144, 6144, device="cuda")
block = torch.randn(6144, 3072, device="cuda")
for step in timed_steps(60):
    block = matrix @ block
    block /= block.abs().max().item()
