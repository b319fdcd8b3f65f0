"""Times tbench and a peer side by side: in turns, on the same CPUs, with the same statistic of each."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Case = Mapping[str, Any]


@dataclass(frozen=True)
class Effort:
    """Each side takes `samples` times of `iterations` iterations each, in each of `rounds` turns."""

    rounds: int
    samples: int
    iterations: int = 1


def run_suite(suite: Path, *flags: str) -> list[dict[str, Any]]:
    """The results of the suite's cases, whatever their status."""
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        command = [os.environ.get("TBENCH", "tbench"), "run", str(suite), "--quiet", "--json", str(results), *flags]
        process = subprocess.run(command, capture_output=True, text=True, check=False)
        if not results.exists():
            raise RuntimeError(f"tbench gave no results:\n{process.stderr}")
        return list(json.loads(results.read_text())["cases"])


def run_tbench(cases: Sequence[Case], *flags: str) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder, "suite.yaml")
        suite.write_text(json.dumps({"cases": list(cases)}))
        return run_suite(suite, *flags)


def tbench_seconds(case: Case, effort: Effort) -> list[float]:
    """One turn's samples, in seconds an iteration. Nothing is set aside, since the peer cannot do that."""
    timing = {"method": "plain", "repeats": effort.samples, "iterations": effort.iterations, "max_error": "off"}
    (result,) = run_tbench([{**case, **timing}])
    if result["status"] != "pass":
        raise RuntimeError(f"{result['name']} is {result['status']}: {result['reason']}")
    if result["unit"] == "images/sec":
        return [result["images"] / value for value in result["values"]]
    return [value / 1e6 for value in result["values"]]


def peer_seconds(work: Callable[[], object], effort: Effort) -> list[float]:
    """The same for a function, after one untimed sample."""
    samples = []
    for _ in range(effort.samples + 1):
        start = time.perf_counter()
        for _ in range(effort.iterations):
            work()
        samples.append((time.perf_counter() - start) / effort.iterations)
    return samples[1:]


def tenth_percentile(samples: Sequence[float]) -> float:
    return sorted(samples)[len(samples) // 10]


def side_by_side(case: Case, peer: Callable[[], object], effort: Effort) -> tuple[float, float]:
    """tbench's and the peer's seconds an iteration. The case is checked in the first turn."""
    ours: list[float] = []
    theirs: list[float] = []
    for turn in range(effort.rounds):
        ours += tbench_seconds({**case, "check": turn == 0}, effort)
        theirs += peer_seconds(peer, effort)
    return tenth_percentile(ours), tenth_percentile(theirs)


def pin_to(count: int) -> list[int]:
    """Keeps this process, and the threads and programs that it starts from now on, on `count` CPUs."""
    cpus = sorted(os.sched_getaffinity(0))[-count:]
    if len(cpus) < count:
        raise SystemExit(f"this machine offers only {len(cpus)} CPUs")
    os.sched_setaffinity(0, cpus)
    return cpus
