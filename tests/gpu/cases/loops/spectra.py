"""Takes the spectra of signals that lie in pageable memory."""
import torch
from loops import is_fixed, timed_steps

signals = torch.randn(1024, 4096)
if is_fixed():
    signals = signals.pin_memory()
window = torch.randn(4096, 4096, device="cuda")
total = torch.zeros(4096, device="cuda")
for step in timed_steps(150):
    on_gpu = signals.cuda()  # blame: pageable
    total += (on_gpu @ window).square().mean(0)
