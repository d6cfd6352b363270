"""A healthy loop: large products, with an evaluation in every twentieth step."""
import torch
from loops import timed_steps
from torch import nn

model = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(3))).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
x = torch.randn(4096, 2048, device="cuda")
for step in timed_steps(100):
    optimizer.zero_grad()
    model(x).square().mean().backward()
    optimizer.step()
    if step % 20 == 19:
        with torch.no_grad():
            score = sum(model(x * scale).abs().mean() for scale in range(1, 9)).item()
