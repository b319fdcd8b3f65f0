"""Times a model in tbench and in a bare loop, by turns. Fails if the median ratio of their times is over 2% from 1."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ALLOWED = 0.02
SECONDS = 0.6


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, text=True, check=True).stdout


def in_tbench(build: Path, model: Path, threads: int, flags: list[str]) -> tuple[float, float]:
    """The average and the median of single calls. The case waits for no quiet, since the bare loop cannot."""
    keys = [f"threads={threads}", f"time={SECONDS / 3:g}s", "patience=0", "max_error=off", "check=false"]
    sets = [f"--set={key}" for key in keys]
    case = json.loads(output_of(build / "bin/tbench", "run", model, "--quiet", "--json=-", *sets, *flags))["cases"][0]
    return case["average"], case["latency"]["p50"]


def in_bare_loop(build: Path, model: Path, threads: int, inputs: Path) -> tuple[float, float]:
    program = build / "benchmarks/onnxruntime/onnxruntime_bare_loop"
    mean, median = output_of(program, model, inputs, threads, SECONDS).split()
    return float(mean), float(median)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `tbench run`.")
    parser.add_argument("build", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--pairs", type=int, default=21)
    options, flags = parser.parse_known_args()

    pairs = []
    with tempfile.TemporaryDirectory() as folder:
        in_tbench(options.build, options.model, options.threads, [*flags, "--save-tensors", folder])
        for _ in range(options.pairs):
            ours = in_tbench(options.build, options.model, options.threads, flags)
            pairs.append((ours, in_bare_loop(options.build, options.model, options.threads, Path(folder) / "0")))

    worst = 0.0
    for index, name in enumerate(["mean", "median"]):
        low, middle, high = statistics.quantiles([ours[index] / bare[index] for ours, bare in pairs], n=4)
        time = statistics.median(bare[index] for _, bare in pairs)
        print(f"{name:6}  bare loop {time:.1f} us, tbench {middle:.3f} times that (quartiles {low:.3f}, {high:.3f})")
        worst = max(worst, abs(middle - 1))
    return int(worst > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
