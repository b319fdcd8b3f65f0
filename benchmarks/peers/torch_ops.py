"""tbench's ops in PyTorch, from a result's `params` and its inputs in the interface's order."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as functional

Params = Mapping[str, Any]
Tensors = Sequence[torch.Tensor]


def padding_of(params: Params, x: torch.Tensor) -> list[tuple[int, int]]:
    """Before and after, for the height and the width."""
    if params["padding"] == "valid":
        return [(0, 0), (0, 0)]
    if params["padding"] != "same":
        return [(size, size) for size in params["padding"]]
    sides = []
    for size, kernel, stride, dilation in zip(
        x.shape[2:], params["kernel"], params["stride"], params.get("dilation", (1, 1)), strict=True
    ):
        outputs = -(-size // stride)
        total = max((outputs - 1) * stride + (kernel - 1) * dilation + 1 - size, 0)
        sides.append((total // 2, total - total // 2))
    return sides


def padded(params: Params, x: torch.Tensor, value: float = 0) -> tuple[torch.Tensor, list[int]]:
    """The input and the padding to give PyTorch, which pads both sides alike."""
    rows, columns = padding_of(params, x)
    if rows[0] == rows[1] and columns[0] == columns[1]:
        return x, [rows[0], columns[0]]
    return functional.pad(x, [*columns, *rows], value=value), [0, 0]


def matmul(params: Params, inputs: Tensors) -> torch.Tensor:
    a, b = inputs
    return (a.mT if params["transpose_a"] else a) @ (b.mT if params["transpose_b"] else b)


def conv2d(params: Params, inputs: Tensors) -> torch.Tensor:
    x, padding = padded(params, inputs[0])
    bias = inputs[2] if params["bias"] else None
    return functional.conv2d(x, inputs[1], bias, params["stride"], padding, params["dilation"], params["groups"])


def maxpool2d(params: Params, inputs: Tensors) -> torch.Tensor:
    x, padding = padded(params, inputs[0], -torch.inf)
    return functional.max_pool2d(x, params["kernel"], params["stride"], padding)


def avgpool2d(params: Params, inputs: Tensors) -> torch.Tensor:
    def pool(tensor: torch.Tensor) -> torch.Tensor:
        x, padding = padded(params, tensor)
        return functional.avg_pool2d(x, params["kernel"], params["stride"], padding)

    mean = pool(inputs[0])
    return mean / pool(torch.ones_like(inputs[0])) if params["padding"] == "same" else mean


def batchnorm(params: Params, inputs: Tensors) -> torch.Tensor:
    x, scale, shift, *stored = inputs
    mean, variance = stored or (None, None)
    return functional.batch_norm(x, mean, variance, scale, shift, training=not stored, eps=params["epsilon"])


def attention(params: Params, inputs: Tensors) -> torch.Tensor:
    q, k, v = inputs
    seq, kv_seq = q.shape[2], k.shape[2]
    # PyTorch's own causal mask is aligned to the first key, which is the same only for a square.
    square = params["causal"] and seq == kv_seq
    mask = None
    if params["causal"] and not square:
        mask = torch.ones(seq, kv_seq, dtype=torch.bool, device=q.device).tril(kv_seq - seq)
    return functional.scaled_dot_product_attention(q, k, v, mask, is_causal=square, enable_gqa=q.shape[1] != k.shape[1])


def cross_entropy(params: Params, inputs: Tensors) -> torch.Tensor:
    scores = inputs[0].movedim(params["axis"], -1)
    return functional.cross_entropy(scores.reshape(-1, scores.shape[-1]), inputs[1].long().flatten())


def axes_of(params: Params, inputs: Tensors) -> list[int]:
    return list(params.get("axes") or range(inputs[0].dim()))


OPS: dict[str, Callable[[Params, Tensors], torch.Tensor]] = {
    "matmul": matmul,
    "linear": lambda _, inputs: functional.linear(*inputs),
    "conv2d": conv2d,
    "maxpool2d": maxpool2d,
    "avgpool2d": avgpool2d,
    "global_avgpool": lambda _, inputs: functional.adaptive_avg_pool2d(inputs[0], 1),
    "batchnorm": batchnorm,
    "layernorm": lambda p, inputs: functional.layer_norm(inputs[0], inputs[1].shape, *inputs[1:], p["epsilon"]),
    "rmsnorm": lambda p, inputs: functional.rms_norm(inputs[0], inputs[1].shape, inputs[1], p["epsilon"]),
    "softmax": lambda p, inputs: inputs[0].softmax(p["axis"]),
    "cross_entropy": cross_entropy,
    "attention": attention,
    "sum": lambda p, inputs: inputs[0].sum(axes_of(p, inputs)),
    "mean": lambda p, inputs: inputs[0].mean(axes_of(p, inputs)),
    "amax": lambda p, inputs: inputs[0].amax(axes_of(p, inputs)),
    "reshape": lambda p, inputs: inputs[0].reshape(p["to"]).clone(),
    "permute": lambda p, inputs: inputs[0].permute(p["axes"]).contiguous(),
    "concat": lambda p, inputs: torch.cat(list(inputs), p["axis"]),
    "copy": lambda _, inputs: inputs[0].clone(),
}


def apply(params: Params, inputs: Tensors) -> torch.Tensor:
    """The case's op. Those that are not in OPS have PyTorch's name."""
    name = params["op"]
    if name in OPS:
        return OPS[name](params, inputs)
    return (getattr(torch, name, None) or getattr(functional, name))(*inputs)
