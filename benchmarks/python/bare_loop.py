"""Holds what `impl: torch` reads against a bare loop in Python. Run it with benchmarks/peers/run.

They take turns on one CPU, with the same settings of malloc. The loop cannot tell when the machine is disturbed, so
each side's figure is the tenth percentile of all its samples.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import quantiles

TURNS = 4
ALLOWED = 0.03
MALLOC = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=1099511627776:glibc.malloc.hugetlb=1"
MALLOC += ":glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"
LOOP = """
import sys, time, torch, torch.nn.functional as F
torch.set_num_threads(1)
def values(*shape, low=-1, high=1):
    return torch.empty(shape).uniform_(low, high)
{setup}
def sample(count):
    start = time.perf_counter()
    for _ in range(count):
        {statement}
    return (time.perf_counter() - start) / count
count = round(0.002 / min(sample(3) for _ in range(5))) + 1
print(flush=True)
for _ in sys.stdin:
    print(*(1e6 * sample(count) for _ in range(200)), flush=True)
"""
# A case, and the same as a user would write it.
CASES = [
    ("op: tanh, shape: 64x256", "x = values(64, 256, low=-3, high=3)", "torch.tanh(x)"),
    ("op: softmax, shape: 128x1024", "x = values(128, 1024)", "x.softmax(-1)"),
    ("expr: silu(g) * u, shape: 256x1024", "g, u = values(256, 1024), values(256, 1024)", "F.silu(g) * u"),
    ("op: matmul, m: 256, n: 256, k: 256", "a, b = values(256, 256), values(256, 256)", "a @ b"),
    (
        "op: conv2d, shape: 1x64x28x28, filters: 64, kernel: 3, padding: 1",
        "x, w = (values(*s).to(memory_format=torch.channels_last) for s in [(1, 64, 28, 28), (64, 64, 3, 3)])",
        "F.conv2d(x, w, padding=1)",
    ),
    (
        "op: linear, shape: 128x512, features: 512, pass: backward",
        "xs = [values(*s).requires_grad_() for s in [(128, 512), (512, 512), (512,)]]\n"
        "y, dy = F.linear(*xs), values(128, 512)",
        "torch.autograd.grad(y, xs, dy, retain_graph=True)",
    ),
]


def in_tbench(keys: str) -> list[float]:
    case = f"{{{keys}, impl: torch, threads: 1, method: plain, repeats: 400, time: 2ms, max_error: off}}"
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.json")
        subprocess.run(
            [os.environ["TBENCH"], "run", "--case", case, "--json", results], check=True, capture_output=True
        )
        return list(json.loads(results.read_text())["cases"][0]["values"])


def in_turns(keys: str, setup: str, statement: str) -> tuple[list[float], list[float]]:
    """The loop stays alive, so that it can sample just before and after each of tbench's runs."""
    command = [sys.executable, "-c", LOOP.format(setup=setup, statement=statement)]
    environment = {**os.environ, "GLIBC_TUNABLES": MALLOC}
    ours: list[float] = []
    bare: list[float] = []
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as loop:
        assert loop.stdin and loop.stdout
        loop.stdout.readline()
        for turn in range(3 * TURNS):
            if turn % 3 == 1:
                ours += in_tbench(keys)
            else:
                print(file=loop.stdin, flush=True)
                bare += map(float, loop.stdout.readline().split())
    return ours, bare


def main() -> int:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    print("| Case | `impl: torch`, us | Bare loop, us | Ratio |\n|---|--:|--:|--:|")
    worst = 0.0
    for keys, setup, statement in CASES:
        ours, bare = (quantiles(side, n=10)[0] for side in in_turns(keys, setup, statement))
        print(f"| `{keys}` | {ours:.1f} | {bare:.1f} | {ours / bare:.3f} |", flush=True)
        worst = max(worst, abs(ours / bare - 1))
    return int(worst > ALLOWED)


if __name__ == "__main__":
    sys.exit(main())
