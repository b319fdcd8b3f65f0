"""Bare loops of PyTorch's ops, as kernels for tbench."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

CALLS = 20


def repeat(call: Callable[[], Tensor]) -> Tensor:
    for _ in range(CALLS - 1):
        call()
    return call()


def tanh(x: Tensor) -> Tensor:
    return repeat(lambda: torch.tanh(x))


def softmax(x: Tensor) -> Tensor:
    return repeat(lambda: torch.softmax(x, -1))


def swiglu(g: Tensor, u: Tensor) -> Tensor:
    return repeat(lambda: F.silu(g) * u)


def matmul(a: Tensor, b: Tensor) -> Tensor:
    return repeat(lambda: a @ b)


def conv2d(x: Tensor, weight: Tensor) -> Tensor:
    return repeat(lambda: F.conv2d(x, weight, padding=1))
