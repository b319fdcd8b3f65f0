"""What the benchmarks of the gates share: one or two builds of tbench that take turns, and the tables."""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Case = Mapping[str, Any]
Rows = list[list[str]]


@dataclass(frozen=True)
class Run:
    code: int
    seconds: float  # from the start of the process to its end
    results: Mapping[str, Any]

    @property
    def result(self) -> Mapping[str, Any]:
        """The last case, which under `versus` is the rival."""
        return self.results["cases"][-1]

    @property
    def average(self) -> float:
        return self.result["average"]


@dataclass(frozen=True)
class Build:
    name: str
    program: Path
    cache: Path  # of its own, so that neither learns of the machine from the other
    log: Path | None

    def run(self, *arguments: str | Path, **environment: object) -> Run:
        """`tbench run`. What `environment` holds reaches the kernels, and is no part of a case's id."""
        command = [self.program, "run", *arguments, "--format", "json"]
        variables = {**os.environ, "TBENCH_CACHE": str(self.cache), **{k: str(v) for k, v in environment.items()}}
        start = time.perf_counter()
        done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - start
        if done.returncode not in (0, 1, 4) or not done.stdout:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr}{done.stdout}")
        run = Run(done.returncode, seconds, json.loads(done.stdout))
        for result in run.results["cases"]:
            if result["status"] not in ("pass", "noisy", "fail"):
                raise SystemExit(f"{result['id']} is {result['status']}: {result['reason']}")
        if self.log:
            entry = {"build": self.name, "environment": environment, "code": run.code, "seconds": seconds}
            with self.log.open("a") as log:
                print(json.dumps({**entry, **run.results}, default=str), file=log)
        return run

    def case(self, case: Case, *flags: str | Path, **environment: object) -> Run:
        return self.run("--case", json.dumps(case), *flags, **environment)


def add_build_options(parser: argparse.ArgumentParser) -> None:
    folder = Path(__file__).resolve().parents[2] / "build"
    parser.add_argument("--build", type=Path, default=folder, help="the build folder, as scripts/test leaves it")
    parser.add_argument("--old", type=Path, help="another tbench program, to take turns with this build")
    parser.add_argument("--log", type=Path, help="append each run's results to this file, as a line of JSON")


def builds_from(options: argparse.Namespace, scratch: Path) -> list[Build]:
    """The new one first."""
    programs = {"new": options.build.resolve() / "bin/tbench", "old": options.old}
    builds = [Build(name, path, scratch / f"cache-{name}", options.log) for name, path in programs.items() if path]
    for build in builds:
        build.case({"op": "relu", "shape": 1, "threads": 1})  # a machine's first run also measures its peaks
    return builds


def test_kernel(build_folder: Path, symbol: str) -> Case:
    library = build_folder.resolve() / "tests/kernels/libtbench_test_kernels.so"
    return {"op": "relu", "shape": 1, "threads": 1, "impl": f"{library}:{symbol}"}


def in_turns(builds: Sequence[Build], count: int, take: Callable[[Build], Run]) -> dict[str, list[Run]]:
    """So that the builds meet the same minutes of the machine."""
    runs: dict[str, list[Run]] = {build.name: [] for build in builds}
    for _ in range(count):
        for build in builds:
            runs[build.name].append(take(build))
    return runs


EXITS = ["Runs", "Exit 0", "Exit 4", "Exit 1"]


def exits(runs: Sequence[Run]) -> list[str]:
    codes = Counter(run.code for run in runs)
    return [str(count) for count in (len(runs), codes[0], codes[4], codes[1])]


def median_time(runs: Sequence[Run]) -> str:
    return f"{statistics.median(run.seconds for run in runs):.1f} s"


def markdown(rows: Rows) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def print_scenarios(scenarios: Sequence[Callable[[Any], Rows]], bench: object) -> None:
    for scenario in scenarios:
        start = time.monotonic()
        table = markdown(scenario(bench))
        print(f"{scenario.__name__} ({time.monotonic() - start:.0f} s): {scenario.__doc__}\n\n{table}\n", flush=True)
