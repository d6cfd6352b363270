"""A Triton kernel for torch_profiler.py. Triton needs it at the top of a module."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


def add_blocks(first: tl.tensor, second: tl.tensor, total: tl.tensor, count: tl.tensor,
               block: tl.constexpr) -> None:
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < count
    tl.store(total + at, tl.load(first + at, inside) + tl.load(second + at, inside), inside)


KERNEL = triton.jit(add_blocks)


def add(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    total = torch.empty_like(first)
    KERNEL[(triton.cdiv(first.numel(), BLOCK),)](first, second, total, first.numel(), BLOCK)
    return total
