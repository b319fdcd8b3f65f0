"""Checks that includes in src/ point one way, vendor headers stay in their folder, and no two types share a name."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder may include these, and all that they may include. docs/architecture.md shows the same table.
BELOW = {
    "base": [],
    "stats": ["base"],
    "graph": ["base"],
    "onnx": ["graph"],
    "workloads": ["onnx"],
    "machine": ["base"],
    "measure": ["stats", "machine"],
    "backends": ["onnx", "machine"],
    "check": ["backends"],
    "suite": ["workloads"],
    "results": ["stats"],
    "report": ["results"],
    "capture": ["suite", "results"],
    "run": ["check", "measure", "suite", "results"],
    "cli": ["run", "report", "capture"],
}
VENDOR_HOMES = {
    r"oneapi/|hwy/|sleef": "src/backends/cpu/",
    r"cud|cublas|nvrtc|nccl": "src/backends/cuda/",
    r"onnxruntime": "src/backends/onnxruntime/",
    r"yaml-cpp/": "src/suite/yaml/",
    r"onnx/|google/protobuf/": "src/onnx/",
    r"hwloc": "src/machine/",
    r"mpi\.h": "src/run/mpi/",
    r"simdutf|openssl/": "src/base/",
    r"boost/": "src/stats/",
    r"CLI/": "src/cli/options/",
}


def allowed(folder: str) -> set[str]:
    return {folder}.union(*(allowed(lower) for lower in BELOW[folder]))


def problems(path: Path) -> Iterator[str]:
    folder = path.parts[1]
    for number, line in enumerate(path.read_text().splitlines(), 1):
        own = re.match(r'#include "(\w+)/', line)
        if own and own[1] in BELOW and own[1] not in allowed(folder):
            yield f"{path}:{number}: {folder} may not include {own[1]}"
        for pattern, home in VENDOR_HOMES.items():
            if re.match(rf"#include <({pattern})", line) and not path.as_posix().startswith(home):
                yield f"{path}:{number}: this library's headers belong in {home}"


def names_used_twice(paths: list[Path]) -> Iterator[str]:
    """The linker would mix up the members of two such types, and say nothing."""
    homes: dict[tuple[str, str], Path] = {}
    for path in paths:
        text = path.read_text()
        namespace = re.search(r"^namespace (\S+)", text, re.MULTILINE)
        if path.suffix != ".hpp" or not namespace:
            continue
        for name in re.findall(r"^(?:struct|class|enum class) (\w+) .*\{", text, re.MULTILINE):
            if (home := homes.setdefault((namespace[1], name), path)) != path:
                yield f"{path}: {home} has a type {name} too"


if __name__ == "__main__":
    files = [Path(name) for name in sys.argv[1:]]
    found = [*(problem for file in files for problem in problems(file)), *names_used_twice(files)]
    sys.exit("\n".join(found) or None)
