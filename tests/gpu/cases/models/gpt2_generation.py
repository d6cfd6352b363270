"""Generates text with a GPT-2 with random weights, one token in each step."""
import torch
from loops import as_graph, is_fixed, timed_steps
from transformers import GPT2Config, GPT2LMHeadModel, StaticCache

torch.set_grad_enabled(False)
model = GPT2LMHeadModel(GPT2Config()).cuda().eval()
cache = StaticCache(model.config, max_cache_len=256)
token = torch.zeros(1, 1, dtype=torch.long, device="cuda")
place = torch.zeros_like(token)


def generate():
    logits = model(token, position_ids=place, past_key_values=cache).logits  # blame: launches
    token.copy_(logits.argmax(-1))
    place.add_(1)


work = as_graph(generate) if is_fixed() else generate
for step in timed_steps(150):
    work()  # blame: launches
