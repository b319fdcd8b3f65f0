"""Races tbench against llama-bench, in turns, on a model and the GGUF file that was made from it.

Both keep their caches in f16, and neither sets any time aside. Each figure is the best turn, since neighbours on a
shared host only ever slow a turn down.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any

PHASES = {"prefill": "-p", "decode": "-n"}


def json_from(*command: object) -> Any:
    return json.loads(subprocess.run([str(word) for word in command], capture_output=True, check=True).stdout)


def in_tbench(options: argparse.Namespace, phase: str, threads: int) -> tuple[float, float]:
    """Tokens a second, and their share of the roofline."""
    tokens = getattr(options, phase)
    case = {"model": options.model, "weights": options.weights, "kv_dtype": "f16", "threads": threads, "phase": phase}
    case |= {"tokens": tokens, "iterations": tokens if phase == "decode" else 1, "repeats": options.repeats}
    case |= {"method": "plain", "max_error": "off", "check": False}
    result = json_from(os.environ["TBENCH"], "run", "--case", json.dumps(case), "--format", "json")["cases"][0]
    return result["maximum"], result["roofline"] * result["maximum"] / result["average"]


def in_llama_bench(options: argparse.Namespace, phase: str, threads: int) -> float:
    sizes = [word for name, flag in PHASES.items() for word in (flag, getattr(options, name) if name == phase else 0)]
    flags = ["-m", options.gguf, "-t", threads, "-r", options.repeats, "-o", "json"]
    return float(max(json_from(options.llama_bench, *flags, *sizes)[0]["samples_ts"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llama_bench", type=Path, help="built for this CPU, with -DGGML_NATIVE=ON")
    parser.add_argument("gguf", type=Path, help="from llama-quantize --pure, as Q8_0 or Q4_0")
    parser.add_argument("model", help="as in a suite")
    parser.add_argument("weights", choices=["int8", "int4"])
    parser.add_argument("--prefill", type=int, default=128, help="tokens")
    parser.add_argument("--decode", type=int, default=16, help="tokens")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("--repeats", type=int, default=3, help="in each turn")
    options = parser.parse_args()
    print("| Threads | Phase | tbench | llama-bench | Ratio | Roofline |\n|---|---|--:|--:|--:|--:|")
    for threads in options.threads:
        for phase in PHASES:
            turns = [
                (in_tbench(options, phase, threads), in_llama_bench(options, phase, threads))
                for _ in range(options.turns)
            ]
            (ours, share), theirs = max(turn[0] for turn in turns), max(turn[1] for turn in turns)
            print(
                f"| {threads} | {phase} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} | {share:.0%} |", flush=True
            )


if __name__ == "__main__":
    main()
