"""tbench's models in PyTorch. Parameters stand in the order of tbench's saved tensors."""

from collections.abc import Callable

import torch
import torch.nn.functional as functional
from torch import nn

import torch_ops


def normalised_convolution(channels: int, filters: int, kernel: int, stride: int) -> list[nn.Module]:
    return [nn.Conv2d(channels, filters, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(filters)]


class Residual(nn.Module):
    def __init__(self, channels: int, path: list[tuple[int, int, int]], stride: int) -> None:
        """`path` holds each convolution's filters, kernel and stride."""
        super().__init__()
        layers: list[nn.Module] = []
        width = channels
        for filters, kernel, step in path:
            layers += [*normalised_convolution(width, filters, kernel, step), nn.ReLU(inplace=True)]
            width = filters
        self.path = nn.Sequential(*layers[:-1])
        projects = stride > 1 or width != channels
        self.shortcut = nn.Sequential(*(normalised_convolution(channels, width, 1, stride) if projects else []))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.path(x).add_(self.shortcut(x)).relu_()


def resnet(name: str, classes: int = 1000) -> nn.Module:
    layers = [*normalised_convolution(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    channels = 64
    for stage, blocks in enumerate({"resnet18": (2, 2, 2, 2), "resnet50": (3, 4, 6, 3)}[name]):
        width = 64 << stage
        for block in range(blocks):
            stride = 2 if stage > 0 and block == 0 else 1
            basic = [(width, 3, stride), (width, 3, 1)]
            bottleneck = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            path = basic if name == "resnet18" else bottleneck
            layers.append(Residual(channels, path, stride))
            channels = path[-1][0]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes))


def training_step(model: nn.Module, images: torch.Tensor, labels: torch.Tensor) -> Callable[[], torch.Tensor]:
    """One step of SGD with momentum, as `pass: train` takes it."""
    optimiser = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)

    def step() -> torch.Tensor:
        optimiser.zero_grad()
        loss = functional.cross_entropy(model(images), labels)
        loss.backward()
        optimiser.step()
        return loss

    return step


def transformer_block(params: torch_ops.Params, inputs: torch_ops.Tensors) -> torch.Tensor:
    sources = iter(inputs)
    x = next(sources)

    def norm(tensor: torch.Tensor) -> torch.Tensor:
        return functional.rms_norm(tensor, tensor.shape[-1:], next(sources), 1e-5)

    def heads(tensor: torch.Tensor, count: int, has_past: bool) -> torch.Tensor:
        new = functional.linear(tensor, next(sources)).unflatten(-1, (count, -1)).transpose(1, 2)
        return torch.cat([next(sources), new], 2) if has_past else new

    normalised = norm(x)
    q = heads(normalised, params["heads"], has_past=False)
    k, v = (heads(normalised, params["kv_heads"], params["kv_seq"] > params["seq"]) for _ in range(2))
    mixed = torch_ops.attention({"causal": True}, [q, k, v]).transpose(1, 2).flatten(2)
    x = x + functional.linear(mixed, next(sources))
    normalised = norm(x)
    gated = functional.silu(functional.linear(normalised, next(sources))) * functional.linear(normalised, next(sources))
    return x + functional.linear(gated, next(sources))
