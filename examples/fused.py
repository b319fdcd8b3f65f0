"""Kernels in PyTorch, for swiglu.yaml."""

import torch
from torch import Tensor


@torch.compile
def swiglu(g: Tensor, u: Tensor) -> Tensor:
    """One loop, where eager PyTorch makes two and a temporary tensor."""
    return g * torch.sigmoid(g) * u


def faulty_swiglu(g: Tensor, u: Tensor) -> Tensor:
    """A thousandth too much in the last element, which tbench finds."""
    y = torch.nn.functional.silu(g) * u
    y[-1, -1] *= 1.001
    return y


def naive(x: Tensor, residual: Tensor, scale: Tensor) -> tuple[Tensor, Tensor]:
    """Two results, the normalised sum and the sum itself."""
    total = x + residual
    return total * torch.rsqrt(total.pow(2).mean(-1, keepdim=True) + 1e-5) * scale, total


add_rmsnorm = torch.compile(naive)
