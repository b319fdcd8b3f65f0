"""Holds what `impl: torch` reads for one call against a bare loop of such calls. Run it with benchmarks/peers/run.

The two race in turns, since separate runs on a shared host differ by far more than is allowed here.
"""

import json
import os
import subprocess
import sys

import loops

ALLOWED = 0.03
CASES: dict[str, dict[str, object]] = {
    "tanh": {"op": "tanh", "shape": "64x256"},
    "softmax": {"op": "softmax", "shape": "128x1024"},
    "swiglu": {"expr": "silu(g) * u", "shape": "256x1024"},
    "matmul": {"op": "matmul", "m": 256, "n": 256, "k": 256},
    "conv2d": {"op": "conv2d", "shape": "1x64x28x28", "filters": 64, "kernel": 3, "padding": 1, "layout": "nchw"},
}


def main() -> int:
    print("| Case | `impl: torch`, us | Over the bare loop's call | 99% interval |\n|---|--:|--:|--:|")
    worst = 0.0
    for name, keys in CASES.items():
        race = {"impl": ["torch", f"{loops.__file__}:{name}"], "versus": {"impl": "torch"}}
        case = {**keys, **race, "threads": 1, "method": "plain", "max_error": "off", "repeats": 12}
        command = [os.environ["TBENCH"], "run", "--case", json.dumps(case), "--format", "json"]
        single, loop = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["cases"]
        ratio, low, high = (loop["speedup"][key] * loops.CALLS for key in ("ratio", "low", "high"))
        print(f"| {name} | {single['average']:.1f} | {ratio:.3f} | {low:.2f} to {high:.2f} |", flush=True)
        worst = max(worst, abs(ratio - 1))
    return int(worst > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
