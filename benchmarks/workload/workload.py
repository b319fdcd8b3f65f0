#!/usr/bin/env python3
"""Measures the figures of docs/workloads.md and docs/acceptance.md.

workload.py torch --python PYTHON   a torchvision model's total against the profiler's time, imported both ways
workload.py shapes FOLDER           benchdnn's lists, in folders named conv, deconv, pool and matmul
workload.py large                   time and memory for a log of 2 GB
workload.py price                   the advice for two instruction sets with made-up prices
workload.py accept                  verdicts on this machine as it is, and held to SSE4.1
"""

import argparse
import gzip
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TBENCH = os.environ.get("TBENCH", str(HERE.parents[1] / "build/bin/tbench"))
MICROSECONDS = {"us": 1, "ms": 1e3, "s": 1e6}


def imported(file: Path, suite: Path) -> str:
    """Writes the suite, and returns what the import said."""
    done = subprocess.run([TBENCH, "import", file], capture_output=True, text=True, check=True)
    suite.write_text(done.stdout)
    return done.stderr


def results_of(*arguments: str | Path, **environment: str) -> Any:
    done = subprocess.run(
        [TBENCH, *arguments, "--format", "json"],
        capture_output=True,
        text=True,
        check=False,
        env=os.environ | environment,
    )
    if not done.stdout:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def convolution_time(trace: Path) -> float:
    """What the profiler gave the operators that call oneDNN."""
    events = json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]
    return float(sum(event["dur"] for event in events if event.get("name") == "aten::mkldnn_convolution"))


def recorded_time(flags: argparse.Namespace, file: Path, suite: Path) -> tuple[float, str]:
    """Records the model, and imports that. Gives the profiler's time for the imported ops, and the share covered."""
    trace, is_log = suite.with_name("trace.json.gz"), file.suffix == ".log"
    with suite.with_name("onednn.log").open("w") as output:
        record = [flags.python, HERE / "record.py", flags.model, trace, *(["--log"] if is_log else [])]
        subprocess.run(record, stdout=output, stderr=subprocess.DEVNULL, check=True)
    summary = imported(file, suite)
    covered = re.search(r"covering (\S+) of the recorded time \((\S+) (\w+) of", summary)
    assert covered, summary
    return convolution_time(trace) if is_log else float(covered[2]) * MICROSECONDS[covered[3]], covered[1]


def torch_model(flags: argparse.Namespace, folder: Path) -> None:
    """The model is recorded before and after the suite runs, since a shared machine's speed drifts."""
    suite = folder / "suite.yaml"
    settings = ["impl=torch", f"python={flags.python}", "threads=1", "method=plain", "max_error=off"]
    for file in (folder / "trace.json.gz", folder / "onednn.log"):
        before, share = recorded_time(flags, file, suite)
        results = results_of("run", suite, *(f"--set={setting}" for setting in settings))
        after, _ = recorded_time(flags, file, suite)
        total = results["total"]
        assert total, Counter(case["status"] for case in results["cases"])
        print(
            f"{flags.model}, {file.name}: {len(results['cases'])} cases cover {share}; total {total / 1e3:.0f} ms, "
            f"profiler {before / 1e3:.0f} and {after / 1e3:.0f} ms: {2 * total / (before + after):.2f}",
            flush=True,
        )


def price(_: argparse.Namespace, folder: Path) -> None:
    for isa in ("avx2", "avx512"):
        cases = ["quick", "--filter=matmul*", "--filter=conv*", "--set=count=100", f"--set=isa={isa}"]
        results_of("run", *cases, "--json", folder / f"{isa}.json")
    files = [folder / "avx2.json", folder / "avx512.json"]
    subprocess.run([TBENCH, "compare", *files, "--ignore=isa", "--price=0.34,0.51", "--markdown=-"], check=True)


def stated_output(problem: str, kind: str) -> list[int | None]:
    """None for a size that the problem leaves to be worked out."""
    if kind == "matmul":
        a, b = ([int(size) for size in shape.split("x")] for shape in re.findall(r"\d[\dx]*", problem)[:2])
        return [*map(max, a[:-2], b[:-2]), a[-2], b[-1]]
    sizes = {key: int(size) for key, size in re.findall(r"([a-z]+)(\d+)", problem.split('n"')[0])}
    axes = "dhw" if "id" in sizes else "hw" if "ih" in sizes else "w"
    output = [sizes.get("o" + (axis if "i" + axis in sizes else axes[0])) for axis in axes]
    return [sizes.get("mb", 2), sizes.get("oc", sizes["ic"]), *output]


def shapes(flags: argparse.Namespace, folder: Path) -> None:
    counts: Counter[str] = Counter()
    for file in sorted(flags.folder.glob("*/*")):
        kind = file.parent.name
        (folder / kind).mkdir(exist_ok=True)
        imported(file, folder / "whole.yaml")
        for problem in re.sub("#.*", "", file.read_text()).split():
            (folder / kind / "one").write_text(problem)
            summary = imported(folder / kind / "one", folder / "suite.yaml")
            (case,) = results_of("plan", folder / "suite.yaml")["cases"]
            found = case["output_shapes"][0] if case["status"] == "planned" else []
            stated = stated_output(problem, kind)
            agrees = len(found) == len(stated) and all(s in (None, f) for s, f in zip(stated, found, strict=True))
            counts.update(["problems", "with the stated output" if agrees else "wrong"])
            counts["with a pad node"] += "`pad`" in summary
            if not agrees:
                print(f"{file}: {problem}: {found or case['reason']}, not {stated}")
    print(dict(counts))


def large(_: argparse.Namespace, folder: Path) -> None:
    piece = (HERE.parents[1] / "tests/fuzz/seeds/capture/version-3.log").read_bytes() * 500
    start = time.monotonic()
    with (folder / "suite.yaml").open("w") as suite:
        child = subprocess.Popen([TBENCH, "import", "-"], stdin=subprocess.PIPE, stdout=suite)
    assert child.stdin
    for _piece in range(2_000_000_000 // len(piece)):
        child.stdin.write(piece)
    child.stdin.close()
    memory = os.wait4(child.pid, 0)[2].ru_maxrss
    print(f"2 GB in {time.monotonic() - start:.0f} s and {memory / 1000:.0f} MB")


def accept(flags: argparse.Namespace, _: Path) -> None:
    for title, runs, environment in (
        ("SSE4.1", flags.held, {"ONEDNN_MAX_CPU_ISA": "SSE41"}),
        ("as it is", flags.runs, {}),
    ):
        for _run in range(runs):
            start = time.monotonic()
            (host,) = results_of("run", flags.suite, **environment)["acceptance"]
            print(f"{title}, {time.monotonic() - start:.0f} s: {host['verdict']}: {host['reason']}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parts = {"torch": torch_model, "shapes": shapes, "large": large, "price": price, "accept": accept}
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--python", default="python3", help="one that has torchvision")
    parser.add_argument("--model", default="resnet18")
    parser.add_argument("--suite", default="accept-cpu-short")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--held", type=int, default=1, help="runs that are held to SSE4.1")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        parts[flags.part](flags, Path(scratch))


if __name__ == "__main__":
    main()
