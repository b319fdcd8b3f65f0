"""PyTorch functions for test_frameworks.py."""

import os
import threading

import torch
from torch import Tensor

calls = 0


def linear(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return x @ weight.T + bias


def linear_backward(x: Tensor, weight: Tensor, bias: Tensor, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return dy @ weight, dy.T @ x, dy.sum(0)


def convolution(x: Tensor, weight: Tensor, *, stride: tuple[int, int], padding: tuple[int, int]) -> Tensor:
    return torch.nn.functional.conv2d(x, weight, None, stride, padding)


def gated(g: Tensor, u: Tensor) -> Tensor:
    return torch.nn.functional.silu(g) * u


compiled = torch.compile(gated)


def gated_in_place(g: Tensor, u: Tensor, *, out: Tensor) -> None:
    torch.mul(torch.nn.functional.silu(g), u, out=out)


def with_wrong_gradient(g: Tensor, u: Tensor) -> Tensor:
    return g * torch.sigmoid(g).detach() * u


def leaves_zeros_unwritten(x: Tensor) -> Tensor:
    y = torch.empty_like(x)
    y[x > 0] = x[x > 0]
    return y


@torch.compile(backend="eager", dynamic=False)
def scaled(x: Tensor, factor: int) -> Tensor:
    return x * factor


def recompiles_later(x: Tensor) -> Tensor:
    global calls
    calls += 1
    return scaled(x, 2 + calls // 8)


def recompiles_always(x: Tensor) -> Tensor:
    global calls
    calls += 1
    return scaled(x, 2 + calls)


def shares_the_team(x: Tensor, *, threads: int) -> Tensor:
    """Each thread that works is one that tbench has pinned, so no second OpenMP runtime has started others."""
    y = x.exp()
    others = [int(name) for name in os.listdir("/proc/self/task") if int(name) != threading.get_native_id()]
    pinned = [thread for thread in others if len(os.sched_getaffinity(thread)) == 1]
    assert torch.get_num_threads() == threads
    assert len(pinned) == threads - 1
    assert len(others) <= 2 * (threads - 1) + 1, others  # with the pools of BLAS and of QNNPACK
    return y
