"""Python cases with the PyTorch, JAX and NumPy of the interpreter that runs this file. See scripts/test-frameworks."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ONCE = {"threads": 1, "method": "plain", "repeats": 1, "iterations": 8, "warmup": 0}
GATED = {"expr": "silu(g) * u", "shape": "33x65"}
PAIR = {"inputs": {"g": "33x65", "u": "33x65"}}
LINEAR = {"op": "linear", "shape": "5x7", "features": 3}

Case = Mapping[str, Any]
Result = dict[str, Any]


def in_torch(name: str) -> str:
    return f"{HERE}/torch_kernels.py:{name}"


def in_jax(name: str) -> str:
    return f"{HERE}/jax_kernels.py:{name}"


def run_suite(suite: Path, *flags: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [os.environ["TBENCH"], "run", str(suite), "--json", str(results), f"--set=python={sys.executable}"]
        # conda's PyTorch 2.5 compiles only in an activated environment.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "CONDA_PREFIX": sys.prefix}
        process = subprocess.run([*command, *flags], capture_output=True, text=True, check=False, env=environment)
        assert results.exists(), process.stderr
        return list(json.loads(results.read_text())["cases"])


def run_cases(cases: Sequence[Case], *flags: str) -> list[Result]:
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "suite.yaml")
        suite.write_text(json.dumps({"defaults": ONCE, "cases": list(cases)}))
        return run_suite(suite, *flags)


class Frameworks(unittest.TestCase):
    def expect(self, *rows: tuple[Case, str], flags: Sequence[str] = ()) -> list[Result]:
        """Each row has a case, and its status with perhaps a part of its reason: `error: no such file`."""
        results = run_cases([case for case, _ in rows], *flags)
        for (case, expected), result in zip(rows, results, strict=True):
            status, _, reason = expected.partition(": ")
            with self.subTest(case):
                self.assertEqual(result["status"], status, result["reason"])
                self.assertIn(reason, result["reason"] or "")
                if status == "pass":
                    self.assertIsNot(result["check"]["conclusive"], False, result["warnings"])
        return results

    def test_the_example_passes_and_its_planted_error_is_wrong(self) -> None:
        suite = ROOT / "examples/swiglu.yaml"
        quick = [f"--set={key}={value}" for key, value in ONCE.items()]
        results = run_suite(suite, *quick)
        self.assertEqual([(one["status"], one["check"]["status"]) for one in results], [("pass", "ok")] * 5)
        self.assertTrue(all(one["speedup"] for one in results))
        faulty = f"--set=impl={suite.parent}/fused.py:faulty_swiglu"
        (result,) = run_suite(suite, *quick, faulty, "--filter=swiglu*")
        self.assertEqual(result["status"], "wrong")
        self.assertIn("[255, 1023]", result["reason"])

    def test_numpy(self) -> None:
        kernels = ROOT / "tests/python/kernels.py"
        self.expect(
            ({"op": "relu", "shape": "2x3x5x7", "impl": f"{kernels}:relu_in_place"}, "pass"),
            ({"op": "relu", "shape": 999, "impl": f"{kernels}:one_wrong"}, "wrong"),
            ({**GATED, "impl": f"{kernels}:raises_later"}, "error: cannot take"),
        )

    def test_pytorch_kernels(self) -> None:
        image = {"op": "conv2d", "shape": "2x3x9x9", "filters": 4, "kernel": 3, "stride": 2, "padding": 1}
        self.expect(
            ({**image, "impl": in_torch("convolution")}, "pass"),
            ({**GATED, "dtype": "bf16", "cache": "cold", "feed": "copy", "impl": in_torch("gated_in_place")}, "pass"),
            ({**LINEAR, "pass": "backward", "impl": in_torch("linear")}, "pass"),
            ({**LINEAR, "pass": "backward", "impl": in_torch("linear_backward")}, "pass"),
            ({**GATED, "pass": "backward", "impl": in_torch("with_wrong_gradient")}, "wrong"),
            ({"op": "relu", "shape": 5000, "impl": in_torch("leaves_zeros_unwritten")}, "wrong: unwritten"),
            ({**GATED, "impl": in_torch("gated"), "device": "cuda:99", "optional": True}, "skipped: cuda:99"),
        )

    def test_pytorch_functions(self) -> None:
        backward = {**PAIR, "pass": "backward", "reference": in_torch("gated")}
        self.expect(
            ({**backward, "function": in_torch("compiled")}, "pass"),
            ({**backward, "function": in_torch("with_wrong_gradient")}, "wrong"),
            ({**PAIR, "function": in_torch("gated"), "reference": in_jax("gated_in_float64")}, "pass"),
            ({"function": in_torch("recompiles_later"), "inputs": {"x": 8}}, "error: torch.compile compiled while"),
            ({"function": in_torch("recompiles_always"), "inputs": {"x": 8}}, "error: in each of the first calls"),
        )

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "it needs two CPUs")
    def test_pytorch_works_on_the_pinned_threads(self) -> None:
        self.expect(({"op": "exp", "shape": "512x512", "threads": 2, "impl": in_torch("shares_the_team")}, "pass"))

    def test_jax(self) -> None:
        reference = {**PAIR, "reference": in_jax("gated_in_float64")}
        self.expect(
            ({**GATED, "impl": in_jax("gated"), "dtype": "bf16", "cache": "cold"}, "pass"),
            ({**GATED, "impl": in_jax("gated"), "pass": "backward"}, "pass"),
            ({**GATED, "impl": in_jax("faulty")}, "wrong"),
            ({"op": "relu", "shape": "2x3x5x7", "impl": in_jax("relu")}, "error: add `layout: nchw`"),
            ({"op": "relu", "shape": "2x3x5x7", "impl": in_jax("relu"), "layout": "nchw"}, "pass"),
            ({**reference, "function": in_jax("gated"), "pass": "backward"}, "pass"),
            ({**reference, "function": in_jax("faulty")}, "wrong"),
            ({**PAIR, "function": in_jax("jitted_dict"), "reference": in_jax("unsorted_dict")}, "pass"),
            ({"function": in_jax("recompiles_later"), "inputs": {"x": 8}}, "error: JAX compiled while"),
            ({"function": in_jax("recompiles_always"), "inputs": {"x": 8}}, "error: in each of the first calls"),
        )

    def test_jax_is_waited_for(self) -> None:
        (result,) = self.expect(({"function": in_jax("naps_in_the_background"), "inputs": {"x": "256x256"}}, "pass"))
        self.assertGreaterEqual(result["average"], 20_000)  # no sleep is shorter than was asked

    def test_tbench_graphs_in_pytorch(self) -> None:
        block = {"model": "transformer_block", "seq": 7, "kv_seq": 9, "hidden": 48, "heads": 6, "kv_heads": 2}
        resnet = {"model": "resnet18", "batch": 4, "image": 65, "classes": 11, "iterations": 1}
        self.expect(
            ({**GATED, "impl": "torch.compile"}, "pass"),
            ({**GATED, "impl": "torch.compile", "pass": "backward"}, "pass"),
            ({**LINEAR, "impl": "torch", "pass": "train", "dtype": "f16"}, "pass"),
            ({**GATED, "impl": "torch", "pass": "train"}, "pass"),
            ({**block, "impl": "torch", "pass": "backward"}, "pass"),
            ({**resnet, "impl": "torch", "part": "layer2"}, "pass"),
            ({**GATED, "impl": "torch", "isa": "avx2"}, "error: ATEN_CPU_CAPABILITY"),
        )

    def test_pytorch_trains_as_tbench_does(self) -> None:
        case = {"model": "resnet18", "batch": 4, "image": 65, "classes": 11, "pass": "train", "iterations": 1}
        with tempfile.TemporaryDirectory() as folder:
            self.expect((case, "pass"), ({**case, "impl": "torch"}, "pass"), flags=["--save-tensors", folder])
            files = sorted(file.name for file in Path(folder, "0").glob("out*.npy"))
            self.assertEqual(len(files), 1 + 2 * 62)  # the loss, and each weight with its momentum
            for name in files:
                ours, theirs = (np.load(Path(folder, side, name)) for side in "01")
                self.assertLess(np.linalg.norm(ours - theirs), 1e-2 * np.linalg.norm(ours), name)


if __name__ == "__main__":
    unittest.main()
