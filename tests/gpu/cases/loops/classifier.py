"""Trains a wide network, and reads its loss in every step."""
import time

import torch
from loops import is_fixed, timed_steps
from torch import nn

model = nn.Sequential(nn.Linear(2048, 2048), nn.ReLU(), nn.Linear(2048, 16)).cuda()
optimizer = torch.optim.Adam(model.parameters())
x, y = torch.randn(16384, 2048, device="cuda"), torch.randint(16, (16384,), device="cuda")
fixed, losses = is_fixed(), []
for step in timed_steps(80):
    time.sleep(0.0015)  # as for reading a batch
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    losses.append(loss.detach() if fixed else loss.item())  # blame: wait
