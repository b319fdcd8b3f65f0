"""SwiGLU in Triton, for `{expr: silu(g) * u, device: cuda, impl: ./with_triton.py:swiglu}`. It has not run on a GPU."""

import triton
import triton.language as tl
from torch import Tensor

BLOCK = 1024


@triton.jit
def swiglu_kernel(
    g_start: tl.tensor, u_start: tl.tensor, out_start: tl.tensor, count: int, BLOCK: tl.constexpr
) -> None:
    places = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = places < count
    g = tl.load(g_start + places, inside).to(tl.float32)
    u = tl.load(u_start + places, inside).to(tl.float32)
    tl.store(out_start + places, g * tl.sigmoid(g) * u, inside)


def swiglu(g: Tensor, u: Tensor, *, out: Tensor) -> None:
    swiglu_kernel[(triton.cdiv(g.numel(), BLOCK),)](g, u, out, g.numel(), BLOCK)
