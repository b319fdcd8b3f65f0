"""Single ops against PyTorch eager, on one thread."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import torch

import check_ops
import harness
import torch_ops

CASES: list[harness.Case] = [
    {"op": "matmul", "m": 512, "n": 512, "k": 512},
    {"op": "linear", "shape": "128x2048", "features": 2048},
    {"op": "conv2d", "shape": "4x64x56x56", "filters": 64, "kernel": 3, "padding": 1},
    {"op": "maxpool2d", "shape": "2x64x112x112", "kernel": 3, "stride": 2, "padding": 1},
    {"op": "batchnorm", "shape": "4x64x56x56"},
    {"op": "layernorm", "shape": "256x4096"},
    {"op": "rmsnorm", "shape": "256x4096"},
    {"op": "softmax", "shape": "1024x1024"},
    {"op": "cross_entropy", "shape": "64x32000"},
    {"op": "attention", "heads": 4, "kv_heads": 1, "seq": 512, "head_dim": 128, "causal": True},
    {"op": "attention", "heads": 32, "kv_heads": 8, "seq": 1, "kv_seq": 1024, "head_dim": 128},
    {"op": "sum", "shape": "1024x1024", "axes": [0]},
    {"op": "amax", "shape": "1024x1024", "axes": [1]},
]


def pytorch_twin(case: harness.Case) -> tuple[Callable[[], object], float]:
    """The op on tbench's own inputs, and roughly the seconds that tbench takes for it."""
    with tempfile.TemporaryDirectory() as folder:
        once = {**case, "method": "plain", "repeats": 1, "iterations": 1}
        (result,) = harness.run_tbench([once], "--save-tensors", folder)
        inputs = [tensor.float() for tensor in check_ops.load(Path(folder, "0"), "in")]
    params, seconds = result["params"], result["average"] / 1e6
    if params["op"] in ("conv2d", "maxpool2d", "batchnorm"):
        inputs = [x.to(memory_format=torch.channels_last) if x.dim() == 4 else x for x in inputs]
    if params["pass"] == "forward":
        return lambda: torch_ops.apply(params, inputs), seconds
    *primals, dy = inputs
    variables = [x.requires_grad_() for x in check_ops.differentiable(params, primals)]
    y = torch_ops.apply(params, primals)
    return lambda: torch.autograd.grad(y, variables, dy.reshape(y.shape), retain_graph=True), seconds


def main() -> None:
    harness.pin_to(1)
    torch.set_num_threads(1)
    print("| Op | Keys | Forward | Backward |\n|---|---|---|---|")
    for keys in CASES:
        ratios = []
        for name in ("forward", "backward"):
            case = {**keys, "pass": name, "threads": 1}
            twin, seconds = pytorch_twin(case)
            ours, theirs = harness.side_by_side(case, twin, harness.Effort(3, 10, max(1, round(0.005 / seconds))))
            ratios.append(f"{theirs / ours:.2f}")
        sizes = ", ".join(f"{key} {value}" for key, value in keys.items() if key != "op")
        print(f"| {keys['op']} | {sizes} | {' | '.join(ratios)} |", flush=True)


if __name__ == "__main__":
    main()
