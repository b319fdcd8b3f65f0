"""Runs the ONNX standard's node tests with `impl: tbench`. Each must pass or be refused; none may be wrong."""

import argparse
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

import own_kernels

TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
TYPES = re.compile(r"FLOAT|BOOL|U?INT(8|16|32|64)")
# The ops that vision and text models are made of.
FAMILIES = {
    "convolutions and pools": "Conv|ConvTranspose|(Global)?(Average|Max)Pool|LpPool",
    "products": "MatMul|Gemm|Einsum|Attention|RotaryEmbedding",
    "norms": r"\w+Normalization|LRN",
    "activations": "(Leaky|P|Thresholded)?Relu|[CS]elu|Elu|Gelu|(Hard)?(Sigmoid|Swish)|Mish|Soft(plus|sign|max)|"
    "LogSoftmax|Hardmax|Tanh|Shrink|Clip|Dropout",
    "arithmetic": "Add|Sub|Mul|Div|Pow|Mod|Neg|Abs|Sign|Reciprocal|Sqrt|Exp|Log|Erf|Floor|Ceil|Round|Min|Max|Sum|Mean|"
    "(Sin|Cos|Tan|Asin|Acos|Atan)h?",
    "comparisons": "Equal|(Greater|Less)(OrEqual)?|And|Or|Xor|Not|IsNaN|IsInf|Where",
    "reductions": r"Reduce\w+|ArgM(ax|in)|CumSum",
    "indexing": "Gather(Elements|ND)?|Slice|Split|Pad|Resize|Trilu",
    "reshapes": "Reshape|Flatten|Squeeze|Unsqueeze|Transpose|Concat|Expand|Tile|Shape|Size|Identity|DepthToSpace|"
    "SpaceToDepth|Constant(OfShape)?|Range",
}
OTHERS = "all other ops and types"


@dataclass(frozen=True)
class Verdict:
    family: str
    outcome: str  # pass, refused or wrong
    reason: str = ""


def family_of(test: Path) -> str:
    """An `_expanded` test, which spells out an op's definition, counts with that op."""
    graph = onnx.load(test / "model.onnx").graph
    types = [onnx.TensorProto.DataType.Name(port.type.tensor_type.elem_type) for port in (*graph.input, *graph.output)]
    plain = test.with_name(test.name.split("_expanded")[0])
    op = (onnx.load(plain / "model.onnx").graph if plain.exists() else graph).node[-1].op_type
    fitting = [family for family, ops in FAMILIES.items() if re.fullmatch(ops, op)]
    return fitting[0] if fitting and all(TYPES.fullmatch(name) for name in types) else OTHERS


def arrays(folder: Path, prefix: str, ports: Any) -> dict[str, Any]:
    """Without sequences, text and the types that NumPy lacks, which tbench must refuse by itself."""
    found = {}
    for index, port in enumerate(ports):
        file = folder / f"{prefix}_{index}.pb"
        if port.type.HasField("tensor_type") and file.exists():
            values = onnx.numpy_helper.to_array(onnx.load_tensor(file))
            if values.dtype.name == "bfloat16" or values.dtype.char in "?bhilBHILefd":
                found[port.name] = values.astype(np.float32) if values.dtype.name == "bfloat16" else values
    return found


def difference(actual: Any, expected: Any, is_half: bool) -> str | None:
    """By the standard's own tolerance, but for elements near 0; a half type gets its own."""
    if actual.shape != (expected.shape or (1,)):
        return f"the shape is {actual.shape}, not {expected.shape}"
    if expected.dtype.kind != "f":
        same = actual.dtype == expected.dtype and np.array_equal(actual.ravel(), expected.ravel())
    else:
        same = np.allclose(actual, expected, *((2e-2, 4e-3) if is_half else (1e-3, 1e-6)), equal_nan=True)
    return None if same else f"{actual.ravel()[:8]} {actual.dtype}, not {expected.ravel()[:8]} {expected.dtype}"


def judge(test: Path) -> Verdict:
    family, graph, folder = family_of(test), onnx.load(test / "model.onnx").graph, test / "test_data_set_0"
    outcome = own_kernels.run(test / "model.onnx", arrays(folder, "input", graph.input))
    if outcome.status in ("refused", "error"):
        return Verdict(family, "wrong" if re.search("exit code|signal", outcome.reason) else "refused", outcome.reason)
    expected = list(arrays(folder, "output", graph.output).values())
    if outcome.status != "pass" or len(outcome.outputs) != len(expected):
        return Verdict(family, "wrong", outcome.reason or "outputs are missing")
    halves = (onnx.TensorProto.FLOAT16, onnx.TensorProto.BFLOAT16)
    is_half = any(port.type.tensor_type.elem_type in halves for port in graph.output)
    faults = [fault for pair in zip(outcome.outputs, expected, strict=True) if (fault := difference(*pair, is_half))]
    return Verdict(family, "wrong", faults[0]) if faults else Verdict(family, "pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the tests whose names match")
    parser.add_argument("--refusals", action="store_true", help="say why each was refused")
    options = parser.parse_args()
    tests = sorted(test for test in TESTS.iterdir() if re.search(options.pattern, test.name))
    with ThreadPoolExecutor(2) as pool:
        verdicts = list(pool.map(judge, tests))
    for test, verdict in zip(tests, verdicts, strict=True):
        if verdict.outcome == "wrong" or (options.refusals and verdict.outcome == "refused"):
            print(f"{test.name} ({verdict.family}) {verdict.outcome}: {verdict.reason}")
    print("| Ops | Tests | Pass | Refused | Wrong |\n|---|---|---|---|---|")
    groups = {family: [family] for family in FAMILIES} | {"all of these": list(FAMILIES), OTHERS: [OTHERS]}
    for title, families in groups.items():
        counts = Counter(verdict.outcome for verdict in verdicts if verdict.family in families)
        print(f"| {title} | {counts.total()} | {counts['pass']} | {counts['refused']} | {counts['wrong']} |")
    sys.exit(any(verdict.outcome == "wrong" for verdict in verdicts))


if __name__ == "__main__":
    main()
