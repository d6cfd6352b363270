"""Runs a network on pictures that a loader with no workers makes."""
import itertools

import numpy as np
import torch
from loops import is_fixed, timed_steps


class Noise(torch.utils.data.Dataset):
    def __len__(self):
        return 100_000

    def __getitem__(self, index):
        return np.random.default_rng(index).standard_normal(4096).astype(np.float32)


loader = iter(torch.utils.data.DataLoader(Noise(), batch_size=32))
if is_fixed():
    loader = itertools.cycle([next(loader) for _ in range(8)])
weights = torch.randn(4096, 4096, device="cuda") / 64
for step in timed_steps(150):
    batch = next(loader)  # blame: host
    hidden = batch.cuda().repeat(32, 1)
    for layer in range(2):
        hidden = torch.tanh(hidden @ weights)
