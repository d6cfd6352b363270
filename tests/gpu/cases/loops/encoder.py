"""Trains a small transformer, whose kernels are short."""
import torch
from loops import is_fixed, timed_steps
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


work = train
if is_fixed():
    with torch.cuda.stream(torch.cuda.Stream()):
        train()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        train()
    work = graph.replay
for step in timed_steps(80):
    work()  # blame: launches
