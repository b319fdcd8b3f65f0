"""Checks the tensors that tbench saves against PyTorch in float64: every op, both passes, and the models."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch

import harness
import torch_models
import torch_ops

TOLERANCE = 2e-5  # of an output's largest value
DEEP_TOLERANCE = 1e-3  # errors grow through a whole ResNet


def load(folder: Path, prefix: str) -> list[torch.Tensor]:
    count = len(list(folder.glob(f"{prefix}*.npy")))
    tensors = [torch.from_numpy(np.load(folder / f"{prefix}{index}.npy")) for index in range(count)]
    return [tensor.double() if tensor.is_floating_point() else tensor for tensor in tensors]


def differentiable(params: torch_ops.Params, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    return inputs[:1] if params.get("op") == "rope" else [x for x in inputs if x.is_floating_point()]


def resnet_outputs(params: torch_ops.Params, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    """The scores; in training, the loss and each weight's momentum after one step, which is its gradient."""
    model = torch_models.resnet(params["model"], params["classes"]).double()
    training = params["pass"] == "train"
    state = list(model.parameters()) if training else [t for t in model.state_dict().values() if t.is_floating_point()]
    for tensor, saved in zip(state, inputs[1:], strict=False):
        tensor.data.copy_(saved)
    if not training:
        return [model.eval()(inputs[0])]
    loss = torch_models.training_step(model, inputs[0], inputs[1 + len(state)].long())()
    return [loss, state[0].data, state[0].grad]


def expected_outputs(params: torch_ops.Params, inputs: list[torch.Tensor]) -> list[torch.Tensor]:
    if params.get("model", "").startswith("resnet"):
        return resnet_outputs(params, inputs)
    forward = torch_models.transformer_block if "model" in params else torch_ops.apply
    if params["pass"] == "forward":
        return [forward(params, inputs)]
    *primals, dy = inputs
    variables = [x.requires_grad_() for x in differentiable(params, primals)]
    y = forward(params, primals)
    return list(torch.autograd.grad(y, variables, dy.reshape(y.shape)))


def problem_of(result: dict[str, Any], folder: Path) -> str | None:
    if result["status"] != "pass":
        return f"{result['status']}: {result['reason']}"
    params = result["params"]
    actual = load(folder, "out")
    if params["pass"] == "train":
        actual = [actual[0], *actual[-2:]]  # the first convolution is updated last, and its gradient crosses all others
    tolerance = DEEP_TOLERANCE if params.get("model", "").startswith("resnet") else TOLERANCE
    for index, (ours, theirs) in enumerate(zip(actual, expected_outputs(params, load(folder, "in")), strict=True)):
        expected = torch.atleast_1d(theirs.detach())
        if ours.shape != expected.shape:
            return f"output {index} is {list(ours.shape)}, and PyTorch's {list(expected.shape)}"
        if not ours.is_floating_point():
            if ours.dtype != expected.dtype or not ours.equal(expected):
                return f"output {index} is not PyTorch's {expected.dtype} exactly"
            continue
        error = float((ours - expected.double()).abs().max())
        if not error <= tolerance * float(expected.double().abs().max()):
            return f"output {index} is off by {error:.3g}"
    return None


def main() -> int:
    suite = Path(__file__).with_name("check_ops.yaml")
    with tempfile.TemporaryDirectory() as folder:
        results = harness.run_suite(suite, "--save-tensors", folder, *sys.argv[1:])
        problems = [(result, problem_of(result, Path(folder, str(index)))) for index, result in enumerate(results)]
    failures = [f"{result['reproduce']}: {problem}" for result, problem in problems if problem]
    print(*failures, f"{len(results) - len(failures)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
