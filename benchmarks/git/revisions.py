#!/usr/bin/env python3
"""How often `run --against`, `bisect` and `history` are right, and what a long history costs. Wants an idle machine.

Each part prints a Markdown table for docs/git.md or docs/history.md.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.insert(0, str(HERE.parent / "common"))
sys.dont_write_bytecode = True

from builds import EXITS, Case, Rows, print_scenarios  # noqa: E402

KERNELS = HERE.parent / "regression/kernel.c"
COMPILE = f"cc -O3 -shared -fPIC -DTBENCH_WITHOUT_DLPACK_H -I'{ROOT}/include' kernel.c -o libkernel.so"
MATMUL: Case = {"op": "matmul", "m": 100, "n": 128, "k": 128, "impl": "./libkernel.so:matmul"}
RELU: Case = {"op": "relu", "shape": "1024x2048", "impl": "./libkernel.so:relu"}
REGRESSIONS = {"compute": ("matmul, 8% more work", MATMUL, 8), "memory": ("relu over 16 MB, 15% more work", RELU, 15)}

COMMITS = 30
BROKEN, CULPRIT = 14, 19  # a search meets the broken commit first
RECORDED_RUNS, FIRST_SLOW_RUN = 100, 60


@dataclass(frozen=True)
class Done:
    code: int
    out: str
    seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Bench:
    program: Path
    scratch: Path
    gates: int
    bisections: int
    regressions: list[tuple[str, Case, int]]

    def tbench(self, *arguments: str | Path, **environment: str) -> Done:
        variables = {**os.environ, "TBENCH_CACHE": str(self.scratch / "cache"), **environment}
        start = time.perf_counter()
        with (self.scratch / "stderr.log").open("a") as log:
            process = subprocess.Popen([self.program, *arguments], env=variables, stdout=subprocess.PIPE, stderr=log)
        assert process.stdout
        out = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        with (self.scratch / "stderr.log").open("a") as log:
            print(f"exit {process.returncode}, {time.perf_counter() - start:.1f} s:", *arguments, out[-42:], file=log)
        if process.returncode not in (0, 1, 4):
            raise SystemExit(f"{arguments} failed:\n{out}{(self.scratch / 'stderr.log').read_text()[-2000:]}")
        return Done(process.returncode, out, time.perf_counter() - start, usage.ru_maxrss / 1000)

    def changes(self, *files: Path) -> dict[str, list[dict[str, Any]]]:
        cases = json.loads(self.tbench("history", *files, "--format", "json").out)["cases"]
        return {case["name"]: case["changes"] for case in cases}


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True).strip()


def repository(bench: Bench, case: Case, percent: int) -> tuple[Path, list[str]]:
    """The suite, and the commits from the first. Every other one touches the kernel's source."""
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    git(folder, "init", "--quiet")
    (folder / "suite.yaml").write_text(json.dumps({"build": COMPILE, "cases": [{**case, "threads": 1}]}))
    commits = []
    for number in range(COMMITS):
        source = KERNELS.read_text().replace('setting("EXTRA_PERCENT")', str(percent if number >= CULPRIT else 0))
        fault = "#error unfinished\n" if number == BROKEN else ""
        (folder / "kernel.c").write_text(f"{source}/* {number // 2} */\n{fault}")
        (folder / "notes.txt").write_text(f"{number}\n")
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message", f"Commit {number}")
        commits.append(git(folder, "rev-parse", "HEAD"))
    return folder / "suite.yaml", commits


def median_seconds(runs: list[Done]) -> str:
    return f"{statistics.median(run.seconds for run in runs):.1f} s"


def against(bench: Bench) -> Rows:
    """Pairs of commits drawn at random, on both sides of the regression or on one."""
    rows = [["Regression", "The two commits", *EXITS, "Median time"]]
    draw = random.Random(1)
    before = [number for number in range(CULPRIT) if number != BROKEN]
    after = list(range(CULPRIT, COMMITS))
    for title, case, percent in bench.regressions:
        suite, commits = repository(bench, case, percent)
        runs: dict[str, list[Done]] = {"span it": [], "do not": []}
        for turn in range(bench.gates):
            pairs = [(draw.choice(before), draw.choice(after)), sorted(draw.sample(after if turn % 2 else before, 2))]
            for kind, (old, new) in zip(runs, pairs, strict=True):
                git(suite.parent, "checkout", "--quiet", commits[new])
                runs[kind].append(bench.tbench("run", suite, "--against", commits[old]))
        for kind, done in runs.items():
            codes = Counter(run.code for run in done)
            rows.append([title, kind, *map(str, (len(done), codes[0], codes[4], codes[1])), median_seconds(done)])
    return rows


def bisect(bench: Bench) -> Rows:
    """Over all 30 commits, of which one does not build."""
    rows = [["Regression", "Runs", "Right commit", "Wrong commit", "No answer", "Median time"]]
    for title, case, percent in bench.regressions:
        suite, commits = repository(bench, case, percent)
        runs = [bench.tbench("bisect", suite, f"{commits[0]}..{commits[-1]}") for _ in range(bench.bisections)]
        answers = [run.out.splitlines()[-1] for run in runs if run.code == 1]
        right = answers.count(commits[CULPRIT])
        counts = (len(runs), right, len(answers) - right, len(runs) - len(answers))
        rows.append([title, *map(str, counts), median_seconds(runs)])
    return rows


def compile_kernels(folder: Path) -> None:
    subprocess.run(COMPILE.replace("kernel.c", f"'{KERNELS}'"), shell=True, cwd=folder, check=True)


def recorded_runs(bench: Bench) -> list[Path]:
    """Real runs of 20 cases that never change, and of two kernels that do 5% more work from FIRST_SLOW_RUN on."""
    folder = bench.scratch / "recorded"
    folder.mkdir(exist_ok=True)
    compile_kernels(folder)
    cases = [
        {"op": "matmul", "m": [16, 32, 64, 128, 256], "n": 128, "k": 128},
        {"op": "conv2d", "shape": "1x32x28x28", "filters": [16, 32], "kernel": ["1x1", "3x3"]},
        {"op": ["sigmoid", "gelu", "relu", "softmax", "layernorm"], "shape": ["64x128", "256x256"]},
        {"op": "relu", "shape": "1024x2048"},
        {**MATMUL, "name": "stepped", "n": [64, 128]},
    ]
    suite = folder / "suite.yaml"
    suite.write_text(json.dumps({"defaults": {"threads": 1, "time": "20ms", "patience": "200ms"}, "cases": cases}))
    files = [folder / f"{number:03}.json" for number in range(RECORDED_RUNS)]
    for number, file in enumerate(files):
        if not file.exists():
            bench.tbench("run", suite, "--json", file, EXTRA_PERCENT="5" if number >= FIRST_SLOW_RUN else "0")
    return files


def history(bench: Bench) -> Rows:
    """100 real runs."""
    files = recorded_runs(bench)

    def found(changes: list[dict[str, Any]]) -> str:
        texts = [f"{1 / c['speedup']['ratio'] - 1:+.1%} at run {int(Path(c['file']).stem)}" for c in changes]
        return ", ".join(texts) or "nothing"

    whole = bench.changes(*files)
    stepped = [name for name in whole if name.startswith("stepped")]
    false = [f"{name}: {found(changes)}" for name, changes in whole.items() if changes and name not in stepped]
    return [
        ["Cases", "Found"],
        [f"{len(whole) - len(stepped)} that never change", "; ".join(false) or "nothing"],
        *([f"{name}, 5% more work from run {FIRST_SLOW_RUN}", found(whole[name])] for name in stepped),
    ]


def placement(bench: Bench) -> Rows:
    """100 real runs of a kernel as it is and with more work. Each history takes the second from another run on."""
    folder = bench.scratch / "variants"
    folder.mkdir(exist_ok=True)
    compile_kernels(folder)
    suite = folder / "suite.yaml"
    case = {**MATMUL, "threads": 1, "time": "20ms", "patience": "1s", "env": {"EXTRA_PERCENT": [0, 5, 20]}}
    suite.write_text(json.dumps({"cases": [case]}))
    runs = []
    for number in range(RECORDED_RUNS):
        if not (file := folder / f"{number:03}.json").exists():
            bench.tbench("run", suite, "--json", file)
        runs.append(json.loads(file.read_text()))

    def steps(variant: int, first_slow: int, count: int) -> list[tuple[int, int]]:
        """For each: the last run that is known to be fast, and the first that is known to be slow."""
        with tempfile.TemporaryDirectory() as spliced:
            for number, run in enumerate(runs[:count]):
                chosen = run["cases"][variant if number >= first_slow else 0] | {"id": "kernel", "name": "kernel"}
                (Path(spliced) / f"{number:03}.json").write_text(json.dumps(run | {"cases": [chosen]}))
            changes = bench.changes(Path(spliced))["kernel"]
        return [(int(Path(c["before"]["file"]).stem), int(Path(c["file"]).stem)) for c in changes]

    def is_calm(variant: int, numbers: range) -> bool:
        seen = [evidence for number in numbers for evidence in runs[number]["cases"][variant]["evidence"]]
        return all(one["contention"] + one["lost"] + one["unseen"] < 0.03 for one in seen)

    rows = [["Step", "Runs around it", "Histories", "Found", "Within one run", "Within one run of the range given"]]
    for title, variant, following in [("5%", 1, RECORDED_RUNS), ("20%, in the last three runs", 2, 3)]:
        found = {at: steps(variant, at, at + following) for at in range(10, 90)}
        calm = [at for at in found if is_calm(0, range(at - 1, at)) and is_calm(variant, range(at, at + 3))]
        for kind, places in [("any", list(found)), ("undisturbed", calm)]:
            single = [(at, *found[at][0]) for at in places if len(found[at]) == 1]
            near = sum(abs(first - at) <= 1 for at, _, first in single)
            inside = sum(before <= at <= first + 1 for at, before, first in single)
            rows.append([title, kind, *map(str, (len(places), len(single), near, inside))])
    return rows


def long_history(bench: Bench) -> Rows:
    """1,000 files of 100 cases, each case a copy of a real one with all its samples."""
    texts = []
    for file in recorded_runs(bench):
        run = json.loads(file.read_text())
        real = run["cases"]
        run["cases"] = [real[n % len(real)] | {"id": f"case/n={n}", "name": f"case_{n}"} for n in range(100)]
        texts.append(json.dumps(run | {"started": "STARTED", "revision": None}))
    folder = Path(tempfile.mkdtemp(dir=bench.scratch))
    size = 0
    for number in range(1000):
        started = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.8e9 + 3600 * number))
        size += (folder / f"{number}.json").write_text(texts[number % len(texts)].replace("STARTED", started))
    rows = [["Output", "Input", "CPUs", "Time", "Peak memory"]]
    for title, flags in [("terminal", []), ("and HTML", ["--html", str(folder / "page.html")])]:
        done = bench.tbench("history", folder, *flags)
        cpus = str(len(os.sched_getaffinity(0)))
        rows.append([title, f"{size / 1e6:.0f} MB", cpus, f"{done.seconds:.1f} s", f"{done.peak_megabytes:.0f} MB"])
    for file in folder.iterdir():
        file.unlink()
    return rows


def main() -> None:
    scenarios = {scenario.__name__: scenario for scenario in (against, bisect, history, placement, long_history)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--only", choices=scenarios, action="append", help="run just this part")
    parser.add_argument("--kernel", choices=REGRESSIONS, action="append", help="race just this kind of kernel")
    parser.add_argument("--gates", type=int, default=20, help="runs of --against for each row")
    parser.add_argument("--bisections", type=int, default=10, help="runs of bisect for each row")
    parser.add_argument("--keep", type=Path, help="work in this folder, and use the runs that are recorded there")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).resolve()
        scratch.mkdir(exist_ok=True)
        regressions = [REGRESSIONS[name] for name in options.kernel or REGRESSIONS]
        bench = Bench(options.build.resolve() / "bin/tbench", scratch, options.gates, options.bisections, regressions)
        print_scenarios([scenarios[name] for name in options.only or scenarios], bench)


if __name__ == "__main__":
    main()
