"""tbench's convolutions and pools in PyTorch, which pads both ends of an axis alike."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as functional

Params = Mapping[str, Any]
Tensors = Sequence[torch.Tensor]


def spans_of(params: Params) -> list[int]:
    return [(kernel - 1) * dilation + 1 for kernel, dilation in zip(params["kernel"], params["dilation"], strict=True)]


def padding_of(params: Params, sizes: Sequence[int]) -> list[tuple[int, int]]:
    """Before and after, for each axis of the larger image."""
    if params["padding"] != "same":
        before = [0] * len(sizes) if params["padding"] == "valid" else params["padding"]
        return list(zip(before, params.get("padding_after", before), strict=True))
    axes = zip(sizes, spans_of(params), params["stride"], strict=True)
    totals = [max((size - 1) // stride * stride + span - size, 0) for size, span, stride in axes]
    return [(total // 2, total - total // 2) for total in totals]


def pad(x: torch.Tensor, ends: Sequence[tuple[int, int]], **keys: Any) -> torch.Tensor:
    return functional.pad(x, [size for axis in reversed(ends) for size in axis], **keys)


def padded(params: Params, x: torch.Tensor, value: float = 0) -> tuple[torch.Tensor, list[int]]:
    """The input and the padding to give PyTorch."""
    ends = padding_of(params, x.shape[2:])
    if all(before == after for before, after in ends):
        return x, [before for before, _ in ends]
    return pad(x, ends, value=value), [0] * len(ends)


def convolution(params: Params, inputs: Tensors) -> torch.Tensor:
    x, padding = padded(params, inputs[0])
    bias = inputs[2] if params["bias"] else None
    convolve = getattr(functional, params["op"])
    return convolve(x, inputs[1], bias, params["stride"], padding, params["dilation"], params["groups"])


def transposed_convolution(params: Params, inputs: Tensors) -> torch.Tensor:
    x, stride = inputs[0], params["stride"]
    ends = padding_of(params, [size * step for size, step in zip(x.shape[2:], stride, strict=True)])
    extra = params["output_padding"]
    if params["padding"] == "same":
        extra = [max(step - span, 0) for step, span in zip(stride, spans_of(params), strict=True)]
    shared = [min(axis) for axis in ends]
    bias = inputs[2] if params["bias"] else None
    y = getattr(functional, params["op"])(
        x, inputs[1], bias, stride, shared, extra, params["groups"], params["dilation"]
    )
    rest = [(both - before, both - after) for both, (before, after) in zip(shared, ends, strict=True)]
    return pad(y, rest) if any(map(any, rest)) else y


def max_pool(params: Params, inputs: Tensors) -> torch.Tensor:
    x, padding = padded(params, inputs[0], -torch.inf)
    pool = getattr(functional, f"max_pool{x.dim() - 2}d")
    return pool(x, params["kernel"], params["stride"], padding, params["dilation"], params["ceil_mode"])


def average_pool(params: Params, inputs: Tensors) -> torch.Tensor:
    counts_padding = params["count_include_pad"] and params["padding"] != "same"

    def pool(tensor: torch.Tensor) -> torch.Tensor:
        x, padding = padded(params, tensor)
        if max(params["dilation"]) > 1:  # which PyTorch has only as a convolution
            weight = x.new_ones(x.shape[1], 1, *params["kernel"])
            convolve = getattr(functional, f"conv{x.dim() - 2}d")
            return convolve(
                x, weight / weight[0].sum(), None, params["stride"], padding, params["dilation"], x.shape[1]
            )
        average = getattr(functional, f"avg_pool{x.dim() - 2}d")
        return average(x, params["kernel"], params["stride"], padding, params["ceil_mode"], counts_padding)

    return pool(inputs[0]) if counts_padding else pool(inputs[0]) / pool(torch.ones_like(inputs[0]))


FAMILIES = {"conv": convolution, "conv_transpose": transposed_convolution, "maxpool": max_pool, "avgpool": average_pool}
OPS = {f"{family}{axes}d": function for family, function in FAMILIES.items() for axes in (1, 2, 3)}
