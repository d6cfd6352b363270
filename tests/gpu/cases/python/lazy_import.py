"""The first optimizer imports much of PyTorch. The script's own import is no fault."""
import time

import torch

weights = torch.randn(1 << 20, device="cuda", requires_grad=True)
weights.grad = torch.ones_like(weights)
weights.data.add_(weights.grad, alpha=-0.1)
torch.cuda.synchronize()

start = time.time()  # wrong: one-time-cost
optimizer = torch.optim.SGD([weights], lr=0.1, foreach=False)
for _ in range(100):
    optimizer.step()
torch.cuda.synchronize()
print(f"training: {time.time() - start:.4f} s")

start = time.time()  # right
__import__("scipy.stats")
weights.data.add_(weights.grad, alpha=-0.1)
torch.cuda.synchronize()
print(f"statistics: {time.time() - start:.4f} s")
