"""Trains a GPT-2 with random weights on short texts, so that its kernels are short."""
import torch
from loops import as_graph, is_fixed, timed_steps
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config(n_layer=6, use_cache=False)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
batch = torch.randint(50257, (2, 64), device="cuda")


def train():
    optimizer.zero_grad()
    loss = model(batch, labels=batch).loss  # blame: launches
    loss.backward()  # blame: launches
    optimizer.step()


work = as_graph(train) if is_fixed() else train
for step in timed_steps(80):
    work()  # blame: launches
