"""Checks that includes between the folders of src/ point one way, and that vendor headers stay in their folder."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder may include these, and all that they may include. docs/architecture.md shows the same table.
BELOW = {
    "base": [],
    "stats": ["base"],
    "graph": ["base"],
    "workloads": ["graph"],
    "machine": ["base"],
    "measure": ["stats", "machine"],
    "backends": ["graph", "machine"],
    "check": ["backends"],
    "suite": ["workloads"],
    "results": ["stats"],
    "report": ["results"],
    "run": ["check", "measure", "suite", "results"],
    "cli": ["run", "report"],
}
VENDOR_HOMES = {
    r"oneapi/|hwy/|sleef": "src/backends/cpu/",
    r"cud|cublas|nvrtc|nccl": "src/backends/cuda/",
    r"yaml-cpp/": "src/suite/yaml/",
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


if __name__ == "__main__":
    found = [problem for name in sys.argv[1:] for problem in problems(Path(name))]
    sys.exit("\n".join(found) or None)
