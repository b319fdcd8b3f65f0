#!/usr/bin/env python3
"""How often `tbench run --baseline` is right, and how long a large comparison takes. Wants an idle machine.

Each part prints a Markdown table for docs/measuring.md.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "common"))
sys.dont_write_bytecode = True

from builds import (  # noqa: E402
    EXITS,
    Build,
    Case,
    Rows,
    Run,
    add_build_options,
    builds_from,
    exits,
    median_time,
    print_scenarios,
    test_kernel,
)

Settings = Mapping[str, object]

RUNS_FOR_EACH_BASELINE = 4
MANY_CASES = 10_000
GATE_COLUMNS = ["Against the baseline", "Build", *EXITS, "Median time"]


@dataclass(frozen=True)
class Bench:
    folder: Path  # of the new build
    scratch: Path
    builds: Sequence[Build]
    runs: int
    old_runs: int

    def kernel(self, symbol: str, **keys: object) -> Case:
        return {**keys, "threads": 1, "impl": f"{self.folder}/benchmarks/regression/libregression_kernels.so:{symbol}"}

    def gate(self, what: Case | Path, before: Settings, after: Settings) -> dict[str, list[Run]]:
        """Runs against baselines that are taken as they come: a disturbed one is not thrown away."""
        arguments = [what] if isinstance(what, Path) else ["--case", json.dumps(what)]
        runs: dict[str, list[Run]] = {build.name: [] for build in self.builds}
        for turn in range(self.runs):
            for build in self.builds:
                own = runs[build.name]
                if build.name == "old" and len(own) * self.runs >= (turn + 1) * self.old_runs:
                    continue
                baseline = self.scratch / f"baseline-{build.name}.json"
                if len(own) % RUNS_FOR_EACH_BASELINE == 0:
                    build.run(*arguments, "--json", baseline, **before)
                own.append(build.run(*arguments, "--baseline", baseline, **after))
        return {name: own for name, own in runs.items() if own}

    def rows(self, title: str, what: Case | Path, **change: object) -> Rows:
        return [[title, name, *exits(runs), median_time(runs)] for name, runs in self.gate(what, {}, change).items()]


def compute(bench: Bench) -> Rows:
    """Compute-bound cases."""
    slowed = bench.rows("8% more work", bench.kernel("matmul", op="matmul", m=100, n=64, k=64), EXTRA_PERCENT=8)
    return [GATE_COLUMNS, *bench.rows("three unchanged cases", HERE / "compute.yaml"), *slowed]


def memory(bench: Bench) -> Rows:
    """Unchanged cases that live in the cache which neighbours share, and beyond it."""
    relu = bench.rows("relu, 3 million", {"op": "relu", "shape": 3_000_000, "threads": 1})
    sigmoid = bench.rows("sigmoid, 16 million", {"op": "sigmoid", "shape": 16_000_000, "threads": 1, "check": False})
    return [GATE_COLUMNS, *relu, *sigmoid]


def memory_slowed(bench: Bench) -> Rows:
    """A user's relu of 3 million elements that gets slower."""
    relu = bench.kernel("relu", op="relu", shape=3_000_000)
    evicts = bench.rows("writes over 4 MB of other memory", relu, SCRATCH_MB=4)
    return [GATE_COLUMNS, *bench.rows("20% more work", relu, EXTRA_PERCENT=20), *evicts]


def stalls(bench: Bench) -> Rows:
    """A kernel that spins by the wall clock, so that its true mean is known."""
    kernel = test_kernel(bench.folder, "relu_stalls")
    planted: Mapping[str, tuple[Settings, float]] = {
        "every 100th call 50 times as long": ({"SPIN_US": 100, "STALL_EVERY": 100, "STALL_US": 5000}, 149),
        "every 5th call 1.5 times": ({"SPIN_US": 100, "STALL_EVERY": 5, "STALL_US": 150}, 110),
        "a random 1% 20 times": ({"SPIN_US": 20, "STALL_CHANCE": 0.01, "STALL_US": 400}, 23.8),
        "every 100th call sleeps": ({"SPIN_US": 100, "STALL_EVERY": 100, "STALL_US": 5000, "STALL_ASLEEP": 1}, 149),
    }
    rows = [["Stall", "Build", "Runs", "Off its true mean: median", "worst", "Within 3%"]]
    rows[0] += ["Fails against the clean kernel", "Passes against itself", "in a median of"]
    for title, (stall, true_mean) in planted.items():
        against_clean = bench.gate(kernel, {"SPIN_US": stall["SPIN_US"]}, stall)
        for name, runs in bench.gate(kernel, stall, stall).items():
            errors = [run.average / true_mean - 1 for run in runs]
            caught = sum(run.code == 1 and run.result["gate"] == "regression" for run in against_clean[name])
            counts = (sum(abs(error) <= 0.03 for error in errors), caught, sum(run.code == 0 for run in runs))
            off = [f"{error:+.1%}" for error in (statistics.median(errors), max(errors, key=abs))]
            rows.append([title, name, str(len(runs)), *off, *map(str, counts), median_time(runs)])
    return rows


def upgrade(bench: Bench) -> Rows:
    """The new build against baselines of the one that --old names, with nothing else changed."""
    rows = [["Against the old build's baseline", *EXITS]]
    cases: Mapping[str, Case] = {
        "matmul 256³": {"op": "matmul", "m": 256, "n": 256, "k": 256, "threads": 1, "impl": "onednn"},
        "every 100th call 50 times as long": test_kernel(bench.folder, "relu_stalls"),
    }
    stall: Settings = {"STALL_EVERY": 100, "STALL_US": 5000}
    baseline = bench.scratch / "baseline.json"
    for title, case in cases.items():
        runs = []
        for _ in range(bench.runs):
            bench.builds[-1].case(case, "--json", baseline, **stall)
            runs.append(bench.builds[0].case(case, "--baseline", baseline, **stall))
        rows.append([title, *exits(runs)])
    return rows


def write_many(bench: Bench, real: Run, seed: int) -> Path:
    """A real case, samples and all, copied to a sweep with scattered values. tbench itself lays the file out."""
    model, scatter = dict(real.result), random.Random(seed)
    cases = []
    for index in range(MANY_CASES):
        m, n = 1 + index // 100, 1 + index % 100
        factor = scatter.gauss(1, 0.03)
        names = {
            "id": f"matmul/m={m}/n={n}",
            "name": f"matmul_m_{m}_n_{n}",
            "params": model["params"] | {"m": m, "n": n},
        }
        values = {"values": [value * factor for value in model["values"]], "average": model["average"] * factor}
        cases.append(model | names | values)
    draft, path = bench.scratch / "draft.json", bench.scratch / f"many-{seed}.json"
    draft.write_text(json.dumps({**real.results, "cases": cases}))
    subprocess.run([bench.builds[0].program, "report", draft, "--json", path], capture_output=True, check=True)
    return path


def large(bench: Bench) -> Rows:
    """`tbench compare` of two large files."""
    real = bench.builds[0].case({"op": "matmul", "m": 256, "n": 256, "k": 256, "threads": 1})
    files = [write_many(bench, real, seed) for seed in (1, 2)]

    def seconds(*flags: str | Path) -> str:
        start = time.perf_counter()
        subprocess.run([bench.builds[0].program, "compare", *files, *flags], capture_output=True, check=True)
        return f"{time.perf_counter() - start:.1f} s"

    size = f"{files[0].stat().st_size / 1e6:.0f} MB"
    times = [seconds(), seconds("--html", bench.scratch / "many.html")]
    return [["Cases", "Each file", "Time", "With `--html`"], [f"{MANY_CASES:,}", size, *times]]


PARTS = {part.__name__: part for part in (compute, memory, memory_slowed, stalls, upgrade, large)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    add_build_options(parser)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--old-runs", type=int, help="fewer for --old, spread over the same time (default: as many)")
    options = parser.parse_args()
    if "upgrade" in (options.only or []) and not options.old:
        parser.error("the part `upgrade` needs --old")
    names = options.only or [name for name in PARTS if options.old or name != "upgrade"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        builds = builds_from(options, scratch)
        old_runs = options.runs if options.old_runs is None else options.old_runs
        bench = Bench(options.build.resolve(), scratch, builds, options.runs, old_runs)
        print_scenarios([PARTS[name] for name in names], bench)


if __name__ == "__main__":
    main()
