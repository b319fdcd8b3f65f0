"""Times tbench and PyTorch in turns, and prints a Markdown table. Its arguments are the device and the seconds it has.

On a CPU, small cases try the comparison itself, and the targets do not apply.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

import harness
import torch_models
import torch_ops

Work = Callable[[], object]
DTYPES = {"f32": torch.float32, "tf32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
EFFORT = harness.Effort(rounds=1, samples=5, iterations=10)


@dataclass(frozen=True)
class Comparison:
    name: str
    target: float  # tbench's speed over PyTorch's
    case: harness.Case
    make_twin: Callable[[], Work]


class Twins:
    """Makes each case with its twin in PyTorch."""

    def __init__(self, device: str) -> None:
        self.device = torch.device(device)
        self.on_gpu = self.device.type == "cuda"
        self.half = "f16" if self.on_gpu else "f32"

    def tensor(self, shape: list[int], dtype: str) -> torch.Tensor:
        values = torch.empty(shape, dtype=DTYPES[dtype], device=self.device).uniform_(-1, 1)
        return values.to(memory_format=torch.channels_last) if len(shape) == 4 else values

    def training(self) -> Comparison:
        batch, image = (256, 224) if self.on_gpu else (2, 64)

        def make_twin() -> Work:
            model = torch_models.resnet("resnet50").to(self.device, memory_format=torch.channels_last)
            images = self.tensor([batch, 3, image, image], self.half)
            labels = torch.randint(1000, (batch,), device=self.device)
            optimiser = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
            scaler = torch.amp.GradScaler(self.device.type, init_scale=1024, enabled=self.on_gpu)

            def step() -> None:
                optimiser.zero_grad()
                with torch.autocast(self.device.type, enabled=self.on_gpu):
                    loss = torch.nn.functional.cross_entropy(model(images), labels)
                scaler.scale(loss).backward()
                scaler.step(optimiser)
                scaler.update()

            return step

        case = {"model": "resnet50", "batch": batch, "image": image, "dtype": self.half, "pass": "train"}
        return Comparison(f"ResNet-50 training, {self.half}, batch {batch}, against eager", 1.15, case, make_twin)

    def matmul(self, dtype: str) -> Comparison:
        size = 8192 if self.on_gpu else 256

        def make_twin() -> Work:
            torch.backends.cuda.matmul.allow_tf32 = dtype == "tf32"
            a, b = (self.tensor([size, size], dtype) for _ in range(2))
            return lambda: a @ b

        case = {"op": "matmul", "m": size, "n": size, "k": size, "dtype": dtype}
        return Comparison(f"matmul of {size}, {dtype}", 0.97, case, make_twin)

    def elementwise(self, dtype: str) -> Comparison:
        count = 2**27 if self.on_gpu else 2**20

        def make_twin() -> Work:
            # The expression moves three tensors, and a copy two.
            source, target = (self.tensor([count * 3 // 2], dtype) for _ in range(2))
            return lambda: target.copy_(source)

        case = {"expr": "sigmoid(x) * y + 1", "shape": count, "dtype": dtype}
        return Comparison(f"{case['expr']}, {dtype}, against a copy of as many bytes", 0.85, case, make_twin)

    def convolutions(self, direction: str) -> Comparison:
        """One graph holds them all, since each case of its own would take seconds to start."""
        batch = 128 if self.on_gpu else 1
        layers = [{**layer, "shape": [batch, *layer["shape"][1:]]} for layer in resnet50_convolutions()]

        def make_twin() -> Work:
            works = [self.convolution(layer, direction) for layer in layers]
            return lambda: [work() for work in works]

        keys = ("op", "filters", "kernel", "stride", "padding")
        graph = {
            "inputs": {f"x{index}": layer["shape"] for index, layer in enumerate(layers)},
            "nodes": [{"in": f"x{index}"} | {key: layer[key] for key in keys} for index, layer in enumerate(layers)],
        }
        name = f"ResNet-50's {len(layers)} convolutions, {direction}, {self.half}, batch {batch}"
        return Comparison(name, 0.97, {"graph": graph, "dtype": self.half, "pass": direction}, make_twin)

    def convolution(self, layer: dict[str, Any], direction: str) -> Work:
        x = self.tensor(layer["shape"], self.half)
        weight = self.tensor([layer["filters"], layer["shape"][1], *layer["kernel"]], self.half)
        if direction == "forward":
            return lambda: torch_ops.apply(layer, [x, weight])
        dy = self.tensor(list(torch_ops.apply(layer, [x, weight]).shape), self.half)
        window = (layer["stride"], layer["padding"], layer["dilation"], False, [0, 0], layer["groups"])
        return lambda: torch.ops.aten.convolution_backward(dy, x, weight, None, *window, [True, True, False])

    def all(self) -> list[Comparison]:
        """The most telling first, in case the time runs out."""
        dtypes = list(DTYPES) if self.on_gpu else ["f32"]
        return [
            self.training(),
            *(self.elementwise(dtype) for dtype in dtypes if dtype in ("f16", "f32")),
            *(self.matmul(dtype) for dtype in dtypes),
            *(self.convolutions(direction) for direction in ("forward", "backward")),
        ]


def resnet50_convolutions() -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan.json")
        command = [os.environ["TBENCH"], "plan", "resnet50-convolutions", "--set", "pass=forward", "--json", str(plan)]
        subprocess.run(command, capture_output=True, check=True)
        return [case["params"] for case in json.loads(plan.read_text())["cases"]]


def pytorch_seconds(twin: Work, device: torch.device) -> float:
    """The first samples also tune and allocate."""

    def sample() -> None:
        for _ in range(EFFORT.iterations):
            twin()
        if device.type == "cuda":
            torch.cuda.synchronize(device)

    return min(harness.peer_seconds(sample, harness.Effort(1, EFFORT.samples))) / EFFORT.iterations


def row_of(comparison: Comparison, twins: Twins, seconds_left: float) -> str:
    if seconds_left < 5:
        return f"| | {comparison.target} | no time was left"
    # Checking cases of this size would take minutes; the checks have seen the same kernels.
    case = {**comparison.case, "device": str(twins.device), "check": False, "timeout": f"{seconds_left:.0f}s"}
    try:
        ours = min(harness.tbench_seconds(case, EFFORT))
        theirs = pytorch_seconds(comparison.make_twin(), twins.device)
    except RuntimeError as error:
        return f"| | {comparison.target} | {' '.join(str(error).replace('|', '/').split())[:300]}"
    finally:
        torch.cuda.empty_cache()
    ratio = theirs / ours
    outcome = ("met" if ratio >= comparison.target else "MISSED") if twins.on_gpu else "none on a CPU"
    return f"{ours * 1e3:.3f} | {theirs * 1e3:.3f} | {comparison.target} | {ratio:.2f}: {outcome}"


def main() -> None:
    deadline = time.monotonic() + float(sys.argv[2]) - 10  # importing PyTorch has taken some
    twins = Twins(sys.argv[1])
    torch.backends.cudnn.benchmark = True
    print(f"PyTorch {torch.__version__}. Each time is the best of {EFFORT.samples} means of {EFFORT.iterations}.\n")
    print("| Case | tbench, ms | PyTorch, ms | Target | Speed-up |\n|---|--:|--:|--:|---|")
    for comparison in twins.all():
        print(f"| {comparison.name} | {row_of(comparison, twins, deadline - time.monotonic())} |", flush=True)


if __name__ == "__main__":
    main()
