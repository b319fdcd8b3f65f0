"""Races tbench's kernels against ONNX Runtime on ONNX files, and OpenVINO against ONNX Runtime.

Run it with benchmarks/peers/run. benchmarks/onnx_import/models.py exports such files.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

import onnx

RUNTIMES = Path(__file__).with_name("runtimes.py").resolve()
TURNS = {"method": "plain", "max_error": "off", "check": False, "time": "60ms"}


def speedup_in(case: dict[str, object]) -> float:
    """Of the second variant."""
    command = [os.environ["TBENCH"], "run", "--case", json.dumps(case | TURNS), "--format", "json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    cases = json.loads(done.stdout)["cases"] if done.stdout else []
    if not cases or cases[1]["speedup"] is None:
        sys.exit(done.stderr + "\n".join(one["reason"] or "" for one in cases))
    return float(cases[1]["speedup"]["ratio"])


def sizes_of(file: Path) -> dict[str, object]:
    ports = onnx.load(file, load_external_data=False).graph.input
    has_text = any(size.dim_param == "sequence_length" for port in ports for size in port.type.tensor_type.shape.dim)
    return {"dims": {"sequence_length": 128}} if has_text else {}


def speedups(file: Path, threads: int, with_openvino: bool) -> list[float]:
    own = {"model": str(file), "impl": ["onnxruntime", "tbench"], "versus": {"impl": "onnxruntime"}, **sizes_of(file)}
    functions = [f"{RUNTIMES}:in_{name}" for name in ("onnxruntime", "openvino")]
    peers: dict[str, object] = {"function": functions, "versus": {"function": functions[0]}, "inputs": {"unused": 1}}
    peers |= {"env": {"MODEL": str(file), "THREADS": threads}}
    return [speedup_in({**case, "threads": threads}) for case in [own, peers][: 1 + with_openvino]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--without-openvino", action="store_true")
    options = parser.parse_args()
    print(
        "| Model | tbench |\n|---|--:|" if options.without_openvino else "| Model | tbench | OpenVINO |\n|---|--:|--:|"
    )
    rows = []
    for file in options.files:
        rows.append(speedups(file.resolve(), options.threads, not options.without_openvino))
        print(f"| {file.stem} |", *(f"{value:.2f} |" for value in rows[-1]), flush=True)
    print("| Geometric mean |", *(f"{statistics.geometric_mean(column):.2f} |" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
