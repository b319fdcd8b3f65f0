"""tbench's ops in PyTorch, from a result's `params` and its inputs in the interface's order."""

import re
from collections.abc import Callable

import torch
import torch.nn.functional as functional

import torch_windows
from torch_windows import Params as Params
from torch_windows import Tensors as Tensors

DTYPES = {"f32": torch.float32, "i32": torch.int32, "i64": torch.int64, "u8": torch.uint8, "bool": torch.bool}


def matmul(params: Params, inputs: Tensors) -> torch.Tensor:
    a, b = inputs
    return (a.mT if params["transpose_a"] else a) @ (b.mT if params["transpose_b"] else b)


def batchnorm(params: Params, inputs: Tensors) -> torch.Tensor:
    x, scale, shift, *stored = inputs
    mean, variance = stored or (None, None)
    return functional.batch_norm(x, mean, variance, scale, shift, training=not stored, eps=params["epsilon"])


def attention(params: Params, inputs: Tensors) -> torch.Tensor:
    q, k, v, *given = inputs
    seq, kv_seq = q.shape[2], k.shape[2]
    # PyTorch's own causal mask is aligned to the first key, which is the same only for a square.
    square = params["causal"] and seq == kv_seq and not given
    mask = given[0].expand(*q.shape[:3], kv_seq) if given else None
    if params["causal"] and not square:
        seen = torch.ones(seq, kv_seq, dtype=torch.bool, device=q.device).tril(kv_seq - seq)
        mask = seen if mask is None else mask.masked_fill(~seen, -torch.inf if mask.is_floating_point() else False)
    grouped = q.shape[1] != k.shape[1]
    return functional.scaled_dot_product_attention(
        q, k, v, mask, is_causal=square, scale=params.get("scale"), enable_gqa=grouped
    )


def rope(params: Params, inputs: Tensors) -> torch.Tensor:
    """As a product of complex numbers, with angles of its own."""
    x = inputs[0]
    seq, pairs = x.shape[-2], x.shape[-1] // 2
    frequencies = params["theta"] ** -(torch.arange(pairs, dtype=x.dtype) / pairs)
    turns = torch.exp(1j * torch.outer(params["offset"] + torch.arange(seq, dtype=x.dtype), frequencies))
    if params["interleaved"]:
        return torch.view_as_real(torch.complex(x[..., ::2], x[..., 1::2]) * turns).flatten(-2)
    turned = torch.complex(*x.chunk(2, -1)) * turns
    return torch.cat([turned.real, turned.imag], -1)


def interpolate(params: Params, inputs: Tensors) -> torch.Tensor:
    x, size = inputs[0], params.get("size")
    size = size[0] if size and len(size) == 1 else size
    if params["mode"] == "nearest":  # whose positions depend on the dtype
        return functional.interpolate(x.float(), size, params.get("scale")).to(x.dtype)
    mode = ["", "bi", "tri"][x.dim() - 3] + params["mode"]
    return functional.interpolate(x, size, params.get("scale"), mode, params["align_corners"])


def pad(params: Params, inputs: Tensors) -> torch.Tensor:
    ends = list(zip(params["before"], params["after"], strict=True))
    return torch_windows.pad(inputs[0], ends, mode=params["mode"], value=params["value"])


def slice_of(params: Params, inputs: Tensors) -> torch.Tensor:
    part = inputs[0].movedim(params["axis"], 0)[params["start"] : params.get("end") : params["step"]]
    return part.movedim(0, params["axis"]).clone()


def expression(params: Params, inputs: Tensors) -> torch.Tensor:
    """An expression is also Python, over its names in the order in which they appear."""
    names = dict.fromkeys(re.findall(r"\b[a-z_]\w*\b(?!\()", params["expr"]))
    return eval(params["expr"], vars(functional) | vars(torch), dict(zip(names, inputs, strict=True)))


def cross_entropy(params: Params, inputs: Tensors) -> torch.Tensor:
    scores = inputs[0].movedim(params["axis"], -1)
    return functional.cross_entropy(scores.reshape(-1, scores.shape[-1]), inputs[1].long().flatten())


def axes_of(params: Params, inputs: Tensors) -> list[int]:
    return list(params.get("axes") or range(inputs[0].dim()))


OPS: dict[str, Callable[[Params, Tensors], torch.Tensor]] = {
    "matmul": matmul,
    "linear": lambda _, inputs: functional.linear(*inputs),
    **torch_windows.OPS,
    "global_avgpool": lambda _, inputs: inputs[0].mean(list(range(2, inputs[0].dim())), keepdim=True),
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
    "groupnorm": lambda p, inputs: functional.group_norm(inputs[0], p["groups"], *inputs[1:], p["epsilon"]),
    "embedding": lambda _, inputs: functional.embedding(*inputs),
    "rope": rope,
    "interpolate": interpolate,
    "pad": pad,
    "slice": slice_of,
    "cast": lambda p, inputs: inputs[0].to(DTYPES[p["to"]]),
    "clamp": lambda p, inputs: inputs[0].clamp(p.get("min"), p.get("max")),
    "leaky_relu": lambda p, inputs: functional.leaky_relu(inputs[0], p["negative_slope"]),
    "elu": lambda p, inputs: functional.elu(inputs[0], p["alpha"]),
    "gelu_tanh": lambda _, inputs: functional.gelu(inputs[0], approximate="tanh"),
    "copy": lambda _, inputs: inputs[0].clone(),
}


def apply(params: Params, inputs: Tensors) -> torch.Tensor:
    """The case's op. Those that are not in OPS have PyTorch's name."""
    if "expr" in params:
        return expression(params, inputs)
    name = params["op"]
    if name in OPS:
        return OPS[name](params, inputs)
    return (getattr(torch, name, None) or getattr(functional, name))(*inputs)
