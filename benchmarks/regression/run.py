#!/usr/bin/env python3
"""How often `tbench run --baseline` is right, and how long a large comparison takes. Wants an idle machine."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNS_FOR_EACH_BASELINE = 5
MANY_CASES = 10_000


@dataclass
class Bench:
    build: Path
    folder: Path
    runs: int

    def tbench(self, *arguments: str | Path, extra_work: int = 0) -> int:
        kernel = self.build / f"benchmarks/regression/libregression_kernel_{extra_work}.so"
        command = [self.build / "bin/tbench", *arguments]
        done = subprocess.run(command, env={**os.environ, "KERNEL": str(kernel)}, capture_output=True, text=True)
        if done.returncode not in (0, 1, 4):
            raise SystemExit(done.stdout + done.stderr)
        return done.returncode

    def gate(self, name: str, extra_work: int = 0) -> Counter[int]:
        """Exit codes against baselines that are taken as they come: a disturbed one is not thrown away."""
        suite = HERE / f"{name}.yaml"
        codes: Counter[int] = Counter()
        for run in range(self.runs):
            baseline = self.folder / f"{name}-baseline-{run // RUNS_FOR_EACH_BASELINE}.json"
            if run % RUNS_FOR_EACH_BASELINE == 0:
                self.tbench("run", suite, "--json", baseline)
            results = self.folder / f"{name}-{run}.json"
            codes[self.tbench("run", suite, "--baseline", baseline, "--json", results, extra_work=extra_work)] += 1
        return codes

    def codes_text(self, codes: Counter[int]) -> str:
        return f"exit 0: {codes[0]}, exit 4: {codes[4]}, exit 1: {codes[1]} of {self.runs}"


def compute(bench: Bench) -> str:
    codes = bench.codes_text(bench.gate("compute"))
    return f"unchanged, compute-bound: {codes} (wanted: at least 90% exit 0, at most 1 of 40 exits 1)"


def memory(bench: Bench) -> str:
    return f"unchanged, memory-bound: {bench.codes_text(bench.gate('memory'))} (wanted: at most 1 of 40 exits 1)"


def slowed(bench: Bench) -> str:
    return f"8% slower: {bench.codes_text(bench.gate('slowed', extra_work=8))} (wanted: at least 95% exit 1)"


def write_many(bench: Bench, real: Path, seed: int) -> Path:
    """A real case, samples and all, copied to a sweep with scattered values. tbench itself lays the file out."""
    results = json.loads(real.read_text())
    model, scatter = results["cases"][0], random.Random(seed)
    results["cases"] = []
    for index in range(MANY_CASES):
        m, n = 1 + index // 100, 1 + index % 100
        factor = scatter.gauss(1, 0.03)
        names = {
            "id": f"matmul/m={m}/n={n}",
            "name": f"matmul_m_{m}_n_{n}",
            "params": model["params"] | {"m": m, "n": n},
        }
        values = {"values": [value * factor for value in model["values"]], "average": model["average"] * factor}
        results["cases"].append(model | names | values)
    draft, path = bench.folder / "draft.json", bench.folder / f"many-{seed}.json"
    draft.write_text(json.dumps(results))
    bench.tbench("report", draft, "--json", path)
    return path


def large(bench: Bench) -> str:
    real, page = bench.folder / "real.json", bench.folder / "many.html"
    bench.tbench("run", "--case", "{op: matmul, m: 256, n: 256, k: 256, threads: 1}", "--json", real)
    files = [write_many(bench, real, seed) for seed in (1, 2)]

    def seconds(*flags: str | Path) -> float:
        start = time.perf_counter()
        bench.tbench("compare", *files, *flags)
        return time.perf_counter() - start

    return (
        f"two files of {MANY_CASES:,} cases, {files[0].stat().st_size / 1e6:.0f} MB each: compared in {seconds():.2f} s"
        f" (wanted: under 2 s); with --html {seconds('--html', page):.2f} s, for {page.stat().st_size / 1e6:.0f} MB"
    )


PARTS: dict[str, Callable[[Bench], str]] = {"compute": compute, "memory": memory, "slowed": slowed, "large": large}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; may be repeated")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", help="as scripts/test leaves it")
    parser.add_argument("--keep", type=Path, help="a folder to leave the results files in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.build.resolve(), options.keep or Path(scratch), options.runs)
        for name in options.only or PARTS:
            start = time.monotonic()
            print(f"{PARTS[name](bench)} [{time.monotonic() - start:.0f} s]", flush=True)


if __name__ == "__main__":
    main()
