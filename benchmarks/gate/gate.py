"""Measures tbench's gate: how often it cries wolf, how often it misses a real change, and what it costs.

Every run is a fresh process. Each scenario prints a Markdown table for docs/measuring.md.
"""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from unittest import mock

Case = Mapping[str, Any]
Rows = list[list[str]]

MATMUL: Case = {"op": "matmul", "m": 256, "n": 256, "k": 256, "threads": 1}
TWO_THREADS: Case = {"op": "matmul", "m": 512, "n": 512, "k": 512, "threads": 2}
UNCHANGED: Mapping[str, Case] = {
    "matmul 256³": MATMUL,
    "conv 3x3": {"op": "conv2d", "shape": "1x64x56x56", "filters": 64, "kernel": 3, "padding": "same", "threads": 1},
    "sigmoid in cache": {"op": "sigmoid", "shape": "128x128", "threads": 1},
    "relu, 3 million": {"op": "relu", "shape": 3_000_000, "threads": 1},
    "matmul 512³, 2 threads": TWO_THREADS,
}


@dataclass(frozen=True)
class Run:
    status: str
    average: float
    seconds: float  # from the start of the process to its end
    result: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Bench:
    build: Path
    runs: int
    peer_runs: int
    side_runs: int
    log: Path | None

    def output_of(self, program: str, *arguments: str) -> tuple[subprocess.CompletedProcess[str], float]:
        start = time.perf_counter()
        process = subprocess.run([self.build / program, *arguments], capture_output=True, text=True, check=False)
        if process.returncode not in (0, 1, 4) or not process.stdout:
            raise SystemExit(f"{program} {' '.join(arguments)} failed:\n{process.stderr}{process.stdout}")
        return process, time.perf_counter() - start

    def tbench(self, case: Case) -> Run:
        """The last result of the case, which under `versus` is the rival."""
        process, seconds = self.output_of("bin/tbench", "run", "--case", json.dumps(case), "--format", "json")
        result = json.loads(process.stdout)["cases"][-1]
        if result["status"] not in ("pass", "noisy", "fail"):
            raise SystemExit(f"{case} is {result['status']}: {result['reason']}")
        if self.log:
            with self.log.open("a") as log:
                print(json.dumps(result), file=log)
        return Run(result["status"], result["average"], seconds, result)

    def google_benchmark(self, case: Case) -> Run:
        """At its default length. It has no gate, so tbench's is put on its three repetitions."""
        flags = ["--benchmark_repetitions=3", "--benchmark_format=json"]
        process, seconds = self.output_of("benchmarks/gate/gate_google_benchmark", json.dumps(case), *flags)
        entries = json.loads(process.stdout)["benchmarks"]
        values = [entry["real_time"] / 1e3 for entry in entries if entry["run_type"] == "iteration"]
        average = statistics.mean(values)
        return Run("fail" if (max(values) - min(values)) / average > 0.05 else "pass", average, seconds)

    def user_kernel(self, symbol: str, **keys: object) -> Case:
        library = self.build.resolve() / "tests/kernels/libtbench_test_kernels.so"
        return {"op": "relu", "shape": 1, "threads": 1, "impl": f"{library}:{symbol}", **keys}


def verdicts(runs: Sequence[Run]) -> list[str]:
    counts = Counter(run.status for run in runs)
    return [str(count) for count in (len(runs), counts["pass"], counts["noisy"], counts["fail"])]


def spread(values: Sequence[float]) -> str:
    return f"{statistics.stdev(values) / statistics.mean(values):.2%}"


def cycles(run: Run) -> float:
    """Thousands to an iteration, at the clock that the witness read in each repeat."""
    repeats = zip(run.result["values"], run.result["evidence"], strict=True)
    return float(statistics.mean(value * evidence["clock"] for value, evidence in repeats))


def unchanged(bench: Bench) -> Rows:
    """Unchanged code. The cases and methods take turns, so that all meet the same hours of the machine."""
    methods: Mapping[str, tuple[Callable[[Case], Run], int]] = {
        "quiet": (bench.tbench, bench.runs),
        "plain": (lambda case: bench.tbench({**case, "method": "plain"}), 3 * bench.peer_runs),
        "Google Benchmark": (bench.google_benchmark, bench.peer_runs),
    }
    turns = sorted((turn / count, method) for method, (_, count) in methods.items() for turn in range(count))
    runs: dict[tuple[str, str], list[Run]] = {(name, method): [] for name in UNCHANGED for method in methods}
    for _, method in turns:
        for name, case in UNCHANGED.items():
            runs[name, method].append(methods[method][0](case))

    rows = [["Case", "Method", "Runs", "pass", "noisy", "fail", "Spread between runs", "in cycles", "Median time"]]
    for (name, method), some in runs.items():
        if len(some) > 1:
            in_time = spread([run.average for run in some])
            in_cycles = spread([cycles(run) for run in some]) if method == "quiet" else ""
            seconds = statistics.median(run.seconds for run in some)
            rows.append([name, method, *verdicts(some), in_time, in_cycles, f"{seconds:.2f} s"])
    return rows


def first(bench: Bench) -> Rows:
    """The two-thread matmul with an empty cache folder each time, as in a fresh CI job."""
    runs = []
    for _ in range(bench.runs):
        with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, TBENCH_CACHE=cache):
            runs.append(bench.tbench(TWO_THREADS))
    usual = statistics.quantiles(run.average for run in runs)[0]
    slow = [run for run in runs if run.average > 1.3 * usual]
    silent = [run for run in slow if run.status == "pass" and not run.result["warnings"]]
    seconds = statistics.median(run.seconds for run in runs)
    return [
        ["Runs", "pass", "noisy", "fail", "30% over the lower quartile", "and passed unwarned", "Median time"],
        [*verdicts(runs), str(len(slow)), str(len(silent)), f"{seconds:.2f} s"],
    ]


def keep_busy(cpu: int, pause: float, parent: int) -> None:
    os.sched_setaffinity(0, [cpu])
    while os.getppid() == parent:
        end = time.perf_counter() + 0.05
        while time.perf_counter() < end:
            pass
        if pause:
            time.sleep(pause)


@contextmanager
def competitor(cpu: int, pause: float) -> Iterator[None]:
    """A process that is busy on the CPU for 50 ms, pauses, and starts again."""
    process = multiprocessing.get_context("fork").Process(target=keep_busy, args=(cpu, pause, os.getpid()))
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def shared(bench: Bench) -> Rows:
    """The matmul, pinned to the CPU of a competitor."""
    cpu = max(os.sched_getaffinity(0))
    case = {**MATMUL, "cpus": [cpu]}
    pauses = {"busy half of the time": 0.05, "always busy": 0.0}
    runs: dict[str, list[Run]] = {name: [] for name in ("none", *pauses)}
    for _ in range(bench.side_runs):
        runs["none"].append(bench.tbench(case))
        for name, pause in pauses.items():
            with competitor(cpu, pause):
                runs[name].append(bench.tbench(case))

    alone = statistics.median(run.average for run in runs["none"])
    rows = [["Competitor", "Runs", "pass", "noisy", "fail", "Says shared", "Value: median", "worst", "Plain mean"]]
    for name, some in runs.items():
        told = sum(any("CPU was shared" in warning for warning in run.result["warnings"]) for run in some)
        changes = [run.average / alone - 1 for run in some]
        plain = statistics.median(run.result["plain_average"] for run in some) / alone - 1
        figures = (statistics.median(changes), max(changes, key=abs), plain)
        rows.append([name, *verdicts(some), str(told), *(f"{figure:+.1%}" for figure in figures)])
    return rows


def drift(bench: Bench) -> Rows:
    """A kernel that slows by 8 to 12% from the first repeat to the last."""
    wanted = 2 * bench.side_runs
    growth = 50.0  # microseconds a second, which is right for repeats that never wait
    runs: list[Run] = []
    slowings: list[float] = []
    for _ in range(20 * wanted):
        run = bench.tbench(bench.user_kernel("relu_spins", env={"SPIN_US": 100, "SPIN_GROWTH_US": round(growth)}))
        slowing = run.result["values"][-1] / run.result["values"][0] - 1
        # It spins by the wall clock, so its times are what it really took, and waiting lets it slow further.
        growth = max(5.0, growth * (0.9 if slowing > 0.1 else 1.1))
        if 0.08 <= slowing <= 0.12:
            runs.append(run)
            slowings.append(slowing)
        if len(runs) == wanted:
            name = f"slows by {statistics.median(slowings):.1%}"
            return [["Kernel", "Runs", "pass", "noisy", "fail"], [name, *verdicts(runs)]]
    raise SystemExit("the machine is too restless for a kernel to slow by a chosen amount")


def versus(bench: Bench) -> Rows:
    """A rival against its baseline, under `max_regression: 1%`."""
    spin = bench.user_kernel("relu_spins")
    races = {
        "spins 2% longer": (spin, {"SPIN_US": 102}),
        "spins as long": (spin, {"TWIN": 1}),
        "the same matmul": (MATMUL, {"TWIN": 1}),
    }
    rows = [["Rival", "Runs", "pass", "noisy", "fail", "Speed-up: median", "range", "Median interval"]]
    for name, (case, change) in races.items():
        baseline = {"SPIN_US": 100}
        race = {**case, "env": [baseline, {**baseline, **change}], "versus": {"env": baseline}, "max_regression": "1%"}
        runs = [bench.tbench(race) for _ in range(bench.side_runs)]
        speedups = [run.result["speedup"] for run in runs]
        ratios = [speedup["ratio"] for speedup in speedups]
        reach = statistics.median(speedup["high"] / speedup["low"] - 1 for speedup in speedups) / 2
        figures = [f"{statistics.median(ratios):.4f}", f"{min(ratios):.4f} to {max(ratios):.4f}", f"±{reach:.2%}"]
        rows.append([name, *verdicts(runs), *figures])
    return rows


def overhead(bench: Bench) -> Rows:
    """What tbench adds to a kernel's time, and to a case's."""
    ours, bare = [], []
    for _ in range(bench.side_runs):
        run = bench.tbench(MATMUL)
        kernel, microseconds = bench.output_of("benchmarks/gate/gate_bare_matmul")[0].stdout.split()
        if kernel not in run.result["placement"][0]["kernel"]:
            raise SystemExit(f"the bare loop runs {kernel}, and tbench {run.result['placement']}")
        ours.append(run.average)
        bare.append(float(microseconds))
    # The bare loop has no witness, so its disturbed runs would flatter tbench.
    ratio = statistics.quantiles(ours)[0] / statistics.quantiles(bare)[0]
    idle = [bench.tbench(bench.user_kernel("relu")) for _ in range(bench.side_runs)]
    spin = [bench.tbench(bench.user_kernel("relu_spins")).average for _ in range(bench.side_runs)]
    figures = {
        "matmul 256³ over a bare loop, lower quartile of each": f"{ratio:.3f}",
        "a user's kernel of one element, slowest run": f"{max(run.average for run in idle) * 1e3:.1f} ns",
        "a user's kernel that spins for 100 us, slowest run": f"{max(spin):.2f} us",
        "a trivial run beyond its 300 ms, median": f"{statistics.median(run.seconds for run in idle) - 0.3:.3f} s",
    }
    return [["Figure", "Runs", "Measured"], *([name, str(bench.side_runs), text] for name, text in figures.items())]


def quick(bench: Bench) -> Rows:
    """A newcomer's first suite."""
    suite = Path(__file__).resolve().parents[2] / "configs/quick.yaml"
    runs = [bench.output_of("bin/tbench", "run", str(suite)) for _ in range(bench.side_runs)]
    codes = Counter(process.returncode for process, _ in runs)
    times = [f"{pick([seconds for _, seconds in runs]):.1f} s" for pick in (statistics.median, max)]
    counts = [str(count) for count in (len(runs), codes[0], codes[4], codes[1])]
    return [["Suite", "Runs", "Exit 0", "Exit 4", "Exit 1", "Median time", "Longest"], [suite.name, *counts, *times]]


SCENARIOS = {scenario.__name__: scenario for scenario in (unchanged, first, shared, drift, versus, overhead, quick)}


def markdown(rows: Rows) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)} (default: all)")
    parser.add_argument("--build", type=Path, required=True, help="the build folder")
    parser.add_argument("--runs", type=int, default=100, help="of each unchanged case under quiet")
    parser.add_argument("--peer-runs", type=int, default=10, help="under Google Benchmark; plain gets three times that")
    parser.add_argument("--side-runs", type=int, default=20, help="in the other scenarios; drift gets twice that")
    parser.add_argument("--log", type=Path, help="append each result to this file, as a line of JSON")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is named {', '.join(sorted(unknown))}")
    if options.side_runs < 2:
        parser.error("--side-runs must be at least 2")

    bench = Bench(options.build, options.runs, options.peer_runs, options.side_runs, options.log)
    bench.tbench(MATMUL)  # a machine's first run also measures its peaks
    for name in options.scenarios or SCENARIOS:
        print(f"{name}: {SCENARIOS[name].__doc__}\n\n{markdown(SCENARIOS[name](bench))}\n", flush=True)


if __name__ == "__main__":
    main()
