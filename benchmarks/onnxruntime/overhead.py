"""Times a model in tbench and in a bare loop, by turns, and fails if the two are over 2% apart.

The loop cannot tell when the machine is disturbed, so each side's figure is the lower quartile of its turns' medians.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ALLOWED = 0.02
SECONDS = 0.3


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True).stdout


def in_tbench(build: Path, model: Path, threads: int, flags: list[str]) -> float:
    keys = [f"threads={threads}", f"time={SECONDS / 3:g}s", "method=plain", "max_error=off", "check=false"]
    sets = [f"--set={key}" for key in keys]
    case = json.loads(output_of(build / "bin/tbench", "run", model, "--quiet", "--json=-", *sets, *flags))["cases"][0]
    return float(case["latency"]["p50"])


def in_bare_loop(build: Path, model: Path, threads: int, inputs: Path) -> float:
    program = build / "benchmarks/onnxruntime/onnxruntime_bare_loop"
    return float(output_of(program, model, inputs, threads, SECONDS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `tbench run`.")
    parser.add_argument("build", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--pairs", type=int, default=40)
    options, flags = parser.parse_known_args()

    pairs = []
    with tempfile.TemporaryDirectory() as folder:
        in_tbench(options.build, options.model, options.threads, [*flags, "--save-tensors", folder])
        for _ in range(options.pairs):
            ours = in_tbench(options.build, options.model, options.threads, flags)
            pairs.append((ours, in_bare_loop(options.build, options.model, options.threads, Path(folder) / "0")))

    in_ours, in_loop = (statistics.quantiles(side)[0] for side in zip(*pairs, strict=True))
    print(f"bare loop {in_loop:.1f} us, tbench {in_ours:.1f} us: {in_ours / in_loop:.3f} times that")
    return int(abs(in_ours / in_loop - 1) > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
