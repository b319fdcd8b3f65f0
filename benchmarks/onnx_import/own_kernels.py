"""Runs an ONNX file once with `impl: tbench`, on given inputs."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx

ONCE = {"method": "plain", "repeats": 1, "iterations": 1, "max_error": "off", "threads": 1}


@dataclass(frozen=True)
class Outcome:
    status: str  # the case's, or `refused`
    reason: str = ""
    outputs: list[Any] = field(default_factory=list)
    result: Mapping[str, Any] = field(default_factory=dict)


def symbolic_sizes(model: Path, inputs: Mapping[str, Any]) -> dict[str, int]:
    graph = onnx.load(model, load_external_data=False).graph
    return {
        axis.dim_param: size
        for port in graph.input
        if port.name in inputs
        for axis, size in zip(port.type.tensor_type.shape.dim, inputs[port.name].shape, strict=False)
        if axis.dim_param
    }


def run(model: Path, inputs: Mapping[str, Any], **keys: object) -> Outcome:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = {port: f"{folder}/{index}.npy" for index, (port, values) in enumerate(inputs.items()) if values.size}
        for port, file in data.items():
            np.save(file, inputs[port])
        given = {key: value for key, value in (("data", data), ("dims", symbolic_sizes(model, inputs))) if value}
        case = {"model": str(model), "impl": "tbench", **ONCE, **given, **keys}
        command = [os.environ.get("TBENCH", "tbench"), "run", "--case", json.dumps(case), "--quiet", "--format", "json"]
        done = subprocess.run([*command, "--save-tensors", name], capture_output=True, text=True, check=False)
        if done.returncode == 2:
            return Outcome("refused", done.stderr.strip())
        if not done.stdout:
            return Outcome("error", f"exit code {done.returncode}: {done.stderr}")
        (result,) = json.loads(done.stdout)["cases"]
        count = len(list(folder.glob("0/out*.npy")))
        outputs = [np.load(folder / f"0/out{index}.npy") for index in range(count)]
        return Outcome(result["status"], result.get("reason") or "", outputs, result)
