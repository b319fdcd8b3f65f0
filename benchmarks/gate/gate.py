"""Measures tbench's gate: how often it cries wolf, how often it misses a real change, and what it costs.

Every run is a fresh process. Each scenario prints a Markdown table for docs/measuring.md.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from builds import (
    EXITS,
    Build,
    Case,
    Rows,
    Run,
    add_build_options,
    builds_from,
    exits,
    in_turns,
    median_time,
    print_scenarios,
    test_kernel,
)

# oneDNN's kernels, so that an old build and the peers time the same work.
MATMUL: Case = {"op": "matmul", "m": 256, "n": 256, "k": 256, "threads": 1, "impl": "onednn"}
TWO_THREADS: Case = {"op": "matmul", "m": 512, "n": 512, "k": 512, "threads": 2, "impl": "onednn"}
CONVOLUTION: Case = {"op": "conv2d", "shape": "1x64x56x56", "filters": 64, "kernel": 3, "padding": "same"}
RELU: Case = {"op": "relu", "shape": 3_000_000, "threads": 1}
SCRIPT: Case = {"command": "awk 'BEGIN { for (i = 0; i < 3e6; i++) sum += i }'"}
UNCHANGED: Mapping[str, Case] = {
    "matmul 256³": MATMUL,
    "conv 3x3": {**CONVOLUTION, "threads": 1, "impl": "onednn"},
    "sigmoid in cache": {"op": "sigmoid", "shape": "128x128", "threads": 1},
    "matmul 256³, `plain`": {**MATMUL, "method": "plain"},
    "an awk loop": SCRIPT,
}
# On a busy host these take far longer.
DEMANDING: Mapping[str, Case] = {
    "relu, 3 million": RELU,
    "matmul 512³, 2 threads": TWO_THREADS,
    "matmul 256³, 2 ranks": {**MATMUL, "ranks": 2},
}


@dataclass(frozen=True)
class Bench:
    folder: Path  # of the new build
    scratch: Path
    builds: Sequence[Build]
    runs: int
    side_runs: int

    @property
    def new(self) -> Build:
        return self.builds[0]

    def output_of(self, program: str, *arguments: str) -> str:
        return subprocess.run([self.folder / program, *arguments], capture_output=True, text=True, check=True).stdout

    def in_turns(self, case: Case) -> dict[str, list[Run]]:
        return in_turns(self.builds, self.side_runs, lambda build: build.case(case))


def spread(values: Sequence[float]) -> str:
    return f"{statistics.stdev(values) / statistics.mean(values):.2%}"


def spread_in_cycles(runs: Sequence[Run]) -> str:
    """At the clock that the witness read in each repeat."""
    if any(run.result["method"] != "quiet" for run in runs):
        return ""
    repeats = [zip(run.result["values"], run.result["evidence"], strict=True) for run in runs]
    return spread([statistics.mean(value * evidence["clock"] for value, evidence in each) for each in repeats])


def steadiness(bench: Bench, cases: Mapping[str, Case], count: int) -> Rows:
    """The cases and the builds take turns, so that all meet the same minutes of the machine."""
    runs: dict[tuple[str, str], list[Run]] = {(name, build.name): [] for name in cases for build in bench.builds}
    for turn in range(count):
        for name, case in cases.items():
            for build in bench.builds[:: -1 if turn % 2 else 1]:
                runs[name, build.name].append(build.case(case))
    rows = [["Case", "Build", *EXITS, "Spread between runs", "in cycles", "Median time"]]
    for names, some in runs.items():
        rows.append([*names, *exits(some), spread([run.average for run in some]), spread_in_cycles(some)])
        rows[-1].append(median_time(some))
    return rows


def unchanged(bench: Bench) -> Rows:
    """Unchanged code that needs one quiet core."""
    return steadiness(bench, UNCHANGED, bench.runs)


def demanding(bench: Bench) -> Rows:
    """Unchanged code that needs the shared cache, or two cores."""
    return steadiness(bench, DEMANDING, bench.side_runs)


def peer(bench: Bench) -> Rows:
    """Google Benchmark at its default length. It has no gate, so tbench's is put on its three repetitions."""
    flags = ["--benchmark_repetitions=3", "--benchmark_format=json"]
    rows = [["Case", "Runs", "Over 5%", "Spread between runs"]]
    for name, case in list(UNCHANGED.items())[:3]:
        runs = []
        for _ in range(bench.side_runs):
            output = json.loads(bench.output_of("benchmarks/gate/gate_google_benchmark", json.dumps(case), *flags))
            runs.append([entry["real_time"] for entry in output["benchmarks"] if entry["run_type"] == "iteration"])
        over = sum((max(values) - min(values)) / statistics.mean(values) > 0.05 for values in runs)
        rows.append([name, str(len(runs)), str(over), spread([statistics.mean(values) for values in runs])])
    return rows


def first(bench: Bench) -> Rows:
    """The two-thread matmul with an empty cache folder each time, as in a fresh CI job."""

    def take(build: Build) -> Run:
        return replace(build, cache=Path(tempfile.mkdtemp(dir=bench.scratch))).case(TWO_THREADS)

    rows = [["Build", *EXITS, "30% over the lower quartile", "and passed unwarned", "Median time"]]
    for name, runs in in_turns(bench.builds, bench.side_runs, take).items():
        usual = statistics.quantiles(run.average for run in runs)[0]
        slow = [run for run in runs if run.average > 1.3 * usual]
        silent = [run for run in slow if run.code == 0 and not run.result["warnings"]]
        rows.append([name, *exits(runs), str(len(slow)), str(len(silent)), median_time(runs)])
    return rows


def keep_busy(cpu: int, spell: float, pause: float, parent: int) -> None:
    os.sched_setaffinity(0, [cpu])
    while os.getppid() == parent:
        end = time.perf_counter() + random.uniform(0, 2 * spell)
        while time.perf_counter() < end:
            pass
        if pause:
            time.sleep(random.uniform(0, 2 * pause))


@contextmanager
def competitor(cpu: int, spell: float, pause: float) -> Iterator[None]:
    """A process that is busy on the CPU, pauses, and starts again: for so many seconds on average."""
    process = multiprocessing.get_context("fork").Process(target=keep_busy, args=(cpu, spell, pause, os.getpid()))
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
        runs["none"].append(bench.new.case(case))
        for name, pause in pauses.items():
            with competitor(cpu, 0.05, pause):
                runs[name].append(bench.new.case(case))

    alone = statistics.median(run.average for run in runs["none"])
    rows = [["Competitor", *EXITS, "Says shared", "Value: median", "worst", "Plain mean"]]
    for name, some in runs.items():
        told = sum(any("CPU was shared" in warning for warning in run.result["warnings"]) for run in some)
        changes = [run.average / alone - 1 for run in some]
        plain = statistics.median(run.result["plain_average"] for run in some) / alone - 1
        figures = (statistics.median(changes), max(changes, key=abs), plain)
        rows.append([name, *exits(some), str(told), *(f"{figure:+.1%}" for figure in figures)])
    return rows


def commands(bench: Bench) -> Rows:
    """A command beside a competitor that comes and goes on its CPU, and commands that take longer in each run."""
    cpu = max(os.sched_getaffinity(0))
    with competitor(cpu, 0.2, 0.2):
        runs = in_turns(bench.builds, 2 * bench.side_runs, lambda build: build.case({**SCRIPT, "cpus": [cpu]}))
    rows = [["Command", "Build", *EXITS]]
    rows += [["the awk loop, beside a competitor", name, *exits(some)] for name, some in runs.items()]

    count = bench.scratch / "count"
    next_run = f"read n < {count}; echo $((n + 1)) > {count}; "
    drifts = {
        "sleeps 10% longer in each run": "sleep 0.1$n",
        "computes 25% more in each run": "awk -v n=$n 'BEGIN { for (i = 0; i < 2e6 * 1.25 ^ n; i++) sum += i }'",
    }

    def take(work: str, build: Build) -> Run:
        count.write_text("0\n")
        return build.case({"command": next_run + work})

    for title, work in drifts.items():
        runs = in_turns(bench.builds, bench.side_runs, partial(take, work))
        rows += [[title, name, *exits(some)] for name, some in runs.items()]
    return rows


def drift(bench: Bench) -> Rows:
    """A kernel that slows by 8 to 12% from the first repeat to the last."""
    growth = 50.0  # microseconds a second, which is right for repeats that never wait
    runs: list[Run] = []
    slowings: list[float] = []
    for _ in range(20 * bench.side_runs):
        run = bench.new.case(test_kernel(bench.folder, "relu_spins"), SPIN_GROWTH_US=round(growth))
        slowing = run.result["values"][-1] / run.result["values"][0] - 1
        # It spins by the wall clock, so its times are what it really took, and waiting lets it slow further.
        growth = max(5.0, growth * (0.9 if slowing > 0.1 else 1.1))
        if 0.08 <= slowing <= 0.12:
            runs.append(run)
            slowings.append(slowing)
        if len(runs) == bench.side_runs:
            return [["Kernel", *EXITS], [f"slows by {statistics.median(slowings):.1%}", *exits(runs)]]
    raise SystemExit("the machine is too restless for a kernel to slow by a chosen amount")


def versus(bench: Bench) -> Rows:
    """A rival against its baseline. The last column is how far a speed-up lay from the ratio of the two averages."""
    spin = test_kernel(bench.folder, "relu_stalls")
    races = {
        "spins 2% longer": (spin, {"SPIN_US": 102}, "1%"),
        "the same matmul": (MATMUL, {"TWIN": 1}, "1%"),
        "the same relu of 3 million": (RELU, {"TWIN": 1}, "5%"),
        "stalls for 5 ms in every 100th call": (spin, {"STALL_EVERY": 100, "STALL_US": 5000}, "5%"),
    }
    rows = [["Rival", "Gate", "Build", *EXITS, "Speed-up: median", "Median interval", "Off its row by"]]
    for title, (case, change, gate) in races.items():
        baseline = {"SPIN_US": 100}
        race = {**case, "env": [baseline, {**baseline, **change}], "versus": {"env": baseline}, "max_regression": gate}
        for name, runs in bench.in_turns(race).items():
            speedups = [run.result["speedup"] for run in runs]
            ratio = statistics.median(speedup["ratio"] for speedup in speedups)
            reach = statistics.median(speedup["high"] / speedup["low"] - 1 for speedup in speedups) / 2
            ratios = [run.result["speedup"]["ratio"] * run.average / run.results["cases"][0]["average"] for run in runs]
            off = max(abs(each - 1) for each in ratios)
            rows.append([title, gate, name, *exits(runs), f"{ratio:.4f}", f"±{reach:.2%}", f"{off:.1%}"])
    return rows


def profile(bench: Bench) -> Rows:
    """How far three equal layers lie apart in a profile, on a CPU with a competitor."""
    cpu = max(os.sched_getaffinity(0))
    layers = [{"op": "linear", "features": 1024, "bias": False}] * 3
    case = {"graph": {"inputs": {"x": "128x1024"}, "nodes": layers}, "threads": 1, "cpus": [cpu], "patience": "2s"}
    with competitor(cpu, 0.2, 0.1):
        runs = in_turns(bench.builds, bench.side_runs, lambda build: build.case(case, "--profile"))
    rows = [["Build", "Runs", "Slowest over fastest layer: median", "worst"]]
    for name, some in runs.items():
        times = [[step["time"] for step in run.result["profile"] if step["flops"]] for run in some]
        ratios = [max(each) / min(each) for each in times]
        rows.append([name, str(len(some)), f"{statistics.median(ratios):.2f}", f"{max(ratios):.2f}"])
    return rows


def overhead(bench: Bench) -> Rows:
    """What tbench adds to a kernel's time, and to a command's."""
    ours, bare = [], []
    for _ in range(bench.side_runs):
        run = bench.new.case(MATMUL)
        kernel, microseconds = bench.output_of("benchmarks/gate/gate_bare_matmul").split()
        if kernel not in run.result["placement"][0]["kernel"]:
            raise SystemExit(f"the bare loop runs {kernel}, and tbench {run.result['placement']}")
        ours.append(run.average)
        bare.append(float(microseconds))
    # The bare loop has no witness, so its disturbed runs would flatter tbench.
    ratio = statistics.quantiles(ours)[0] / statistics.quantiles(bare)[0]
    idle = [bench.new.case(test_kernel(bench.folder, "relu")) for _ in range(bench.side_runs)]
    spin = [bench.new.case(test_kernel(bench.folder, "relu_spins")).average for _ in range(bench.side_runs)]
    # What a command spends off its CPU includes the probes, whatever the core's speed.
    waits = {
        name: statistics.median(1 - run.result["cpu_time"] / run.average for run in runs)
        for name, runs in bench.in_turns(SCRIPT).items()
    }
    figures = {
        "matmul 256³ over a bare loop, lower quartile of each": f"{ratio:.3f}",
        "a user's kernel of one element, slowest run": f"{max(run.average for run in idle) * 1e3:.1f} ns",
        "a user's kernel that spins for 100 us, slowest run": f"{max(spin):.2f} us",
        "a trivial run beyond its 300 ms, median": f"{statistics.median(run.seconds for run in idle) - 0.3:.3f} s",
        **{f"the awk loop's time off its CPU, median, {name} build": f"{wait:.2%}" for name, wait in waits.items()},
    }
    return [["Figure", "Runs", "Measured"], *([name, str(bench.side_runs), text] for name, text in figures.items())]


def quick(bench: Bench) -> Rows:
    """A newcomer's first suite."""
    suite = Path(__file__).resolve().parents[2] / "configs/quick.yaml"
    rows = [["Build", *EXITS, "Median time", "Longest"]]
    for name, runs in in_turns(bench.builds, bench.side_runs, lambda build: build.run(suite)).items():
        rows.append([name, *exits(runs), median_time(runs), f"{max(run.seconds for run in runs):.1f} s"])
    return rows


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (unchanged, demanding, peer, first, shared, commands, drift, versus, profile, overhead, quick)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"of {', '.join(SCENARIOS)} (default: all)")
    add_build_options(parser)
    parser.add_argument("--runs", type=int, default=40, help="of each case in `unchanged`")
    parser.add_argument("--side-runs", type=int, default=20, help="in the other scenarios")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"no scenario is named {', '.join(sorted(unknown))}")
    if min(options.runs, options.side_runs) < 2:
        parser.error("--runs and --side-runs must be at least 2")

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        bench = Bench(options.build, scratch, builds_from(options, scratch), options.runs, options.side_runs)
        print_scenarios([SCENARIOS[name] for name in options.scenarios or SCENARIOS], bench)


if __name__ == "__main__":
    main()
