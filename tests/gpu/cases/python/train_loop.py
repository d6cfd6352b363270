"""Timers in training. A comment on each one's first line gives its model-labelled verdict."""

import time

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset
from tqdm import tqdm

torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
model = nn.Sequential(
    nn.Embedding(8192, 512), nn.TransformerEncoder(layer, 4), nn.Linear(512, 8192)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
tokens = TensorDataset(torch.randint(8192, (32 * 20, 257)))
loader = DataLoader(tokens, batch_size=32, num_workers=2, pin_memory=True)


def loss_of(batch):
    return nn.functional.cross_entropy(model(batch[:, :-1]).flatten(0, 1), batch[:, 1:].flatten())


def update(loss):
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


for (batch,) in loader:  # warm-up
    update(loss_of(batch.cuda()))
torch.cuda.synchronize()

for step, (batch,) in enumerate(loader):
    t0 = time.time()  # right
    batch = batch.cuda()
    t1 = time.time()  # wrong: unwaited-work
    loss = loss_of(batch)
    t2 = time.time()  # wrong: unwaited-work
    update(loss)
    t3 = time.time()  # wrong: earlier-work
    value = loss.item()
    t4 = time.time()
    if step % 5 == 4:
        print(f"{step}: loss {value:.3f}, upload {(t1 - t0) * 1e3:.2f} ms, "
              f"forward {(t2 - t1) * 1e3:.2f} ms, backward {(t3 - t2) * 1e3:.2f} ms, "
              f"logging {(t4 - t3) * 1e3:.2f} ms, step {(t4 - t0) * 1e3:.2f} ms")

began = time.time()  # right
progress = tqdm(loader)
for (batch,) in progress:
    loss = loss_of(batch.cuda(non_blocking=True))
    update(loss)
    progress.set_postfix(loss=loss.item())
print(f"epoch took {time.time() - began:.3f} s")

batch = batch.cuda()
start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
start.record()  # right
update(loss_of(batch))
stop.record()
stop.synchronize()
print(f"one update: {start.elapsed_time(stop):.3f} ms")

began = time.perf_counter()  # right
for _ in range(10):
    update(loss_of(batch))
torch.cuda.synchronize()
print(f"mean update: {(time.perf_counter() - began) / 10 * 1e3:.3f} ms")
