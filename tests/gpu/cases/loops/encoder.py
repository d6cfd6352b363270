"""Trains a small transformer, whose kernels are short."""
import torch
from loops import as_graph, is_fixed, timed_steps
from torch import nn

layer = nn.TransformerEncoderLayer(128, 4, 256, dropout=0, batch_first=True)
model = nn.TransformerEncoder(layer, 4).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
x = torch.randn(16, 64, 128, device="cuda")


def train():
    optimizer.zero_grad()
    loss = model(x).square().mean()  # blame: launches
    loss.backward()  # blame: launches
    optimizer.step()


work = as_graph(train) if is_fixed() else train
for step in timed_steps(80):
    work()  # blame: launches
