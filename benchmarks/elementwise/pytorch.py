"""Each elementwise op, alone and as `op(x) + 1`, against PyTorch eager: 1024 x 1024 f32 on one thread."""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import torch

import harness

SUITE = Path(__file__).parents[2] / "configs/single-ops.yaml"
KEYS = {"shape": "1024x1024", "threads": 1}
EFFORT = harness.Effort(rounds=3, samples=15, iterations=2)
ONCE = {"method": "plain", "repeats": 1, "iterations": 1}


@dataclass(frozen=True)
class Race:
    """Seconds an iteration."""

    tbench: float
    pytorch: float

    @property
    def speedup(self) -> float:
        return self.pytorch / self.tbench

    def cells(self) -> str:
        return f"{self.tbench * 1e6:.0f} | {self.pytorch * 1e6:.0f} | {self.speedup:.2f}"


def op_names() -> list[str]:
    settings = [f"--set={key}={value}" for key, value in {**ONCE, "impl": "simd", "shape": 1}.items()]
    return [result["params"]["op"] for result in harness.run_suite(SUITE, *settings)]


def tbench_input(op: str) -> torch.Tensor:
    with tempfile.TemporaryDirectory() as folder:
        harness.run_tbench([{"op": op, **KEYS, **ONCE, "check": False}], "--save-tensors", folder)
        return torch.from_numpy(np.load(Path(folder, "0/in0.npy"))).clone()


def race(op: str) -> tuple[Race, Race]:
    function = getattr(torch, op, None) or getattr(torch.nn.functional, op)
    x = tbench_input(op)
    alone = harness.side_by_side({"op": op, **KEYS}, lambda: function(x), EFFORT)
    fused = harness.side_by_side({"expr": f"{op}(x) + 1", **KEYS}, lambda: function(x) + 1, EFFORT)
    return Race(*alone), Race(*fused)


def mean_of(races: list[Race]) -> Race:
    return Race(geometric_mean(each.tbench for each in races), geometric_mean(each.pytorch for each in races))


def main() -> int:
    harness.pin_to(1)
    torch.set_num_threads(1)
    print("| Op | tbench, us | PyTorch, us | Speed-up | `+ 1`: tbench, us | PyTorch, us | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    rows = []
    for op in op_names():
        rows.append(race(op))
        print(f"| `{op}` | {rows[-1][0].cells()} | {rows[-1][1].cells()} |", flush=True)
    alone, fused = ([row[column] for row in rows] for column in (0, 1))
    print(f"| **Geometric mean** | {mean_of(alone).cells()} | {mean_of(fused).cells()} |\n")

    goals = [
        ("Alone, geometric mean", mean_of(alone).speedup, 1.15),
        ("Alone, worst op", min(each.speedup for each in alone), 0.8),
        ("With + 1, geometric mean", mean_of(fused).speedup, 1.7),
    ]
    for name, speedup, goal in goals:
        print(f"- {name}: {speedup:.2f}; the goal of {goal} is {'met' if speedup >= goal else 'MISSED'}")
    return int(any(speedup < goal for _, speedup, goal in goals))


if __name__ == "__main__":
    sys.exit(main())
