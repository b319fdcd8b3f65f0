#!/usr/bin/env python3
"""Opens HTML reports of the real program in Chromium, with no network, and runs checks.js in each."""

import html
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TBENCH = HERE.parents[1] / "build/bin/tbench"
HOSTILE_NAME = """<img src=x onerror="document.title='run'"></script><b>bold</b>"""


def tbench(*arguments: str | Path) -> None:
    subprocess.run([TBENCH, *arguments], check=True, stdout=subprocess.DEVNULL)


def write(path: Path, results: dict[str, Any], cases: list[dict[str, Any]]) -> Path:
    path.write_text(json.dumps(results | {"cases": cases}))
    return path


def write_pages(folder: Path) -> None:
    tbench("run", HERE / "suite.yaml", "--profile", "--quiet", "--json", folder / "real.json")
    results = json.loads((folder / "real.json").read_text())
    first = results["cases"][0]
    first["samples"]["kept"][0] = False  # a quiet machine may have set nothing aside
    first["laps"] = [{"at": 60 * lap, "average": 100 + lap, "status": "pass", "clock": 4} for lap in range(1, 7)]
    first["params"]["count"] = 2
    tbench("report", write(folder / "run.json", results, results["cases"]), "--html", folder / "run.html")

    hostile = results | {"suite": HOSTILE_NAME, "label": HOSTILE_NAME, "machine": {"cpu": HOSTILE_NAME}}
    names = write(folder / "names.json", hostile, [first | {"name": HOSTILE_NAME, "warnings": [HOSTILE_NAME]}])
    tbench("compare", write(folder / "one.json", results, [first]), names, "--html", folder / "names.html")

    def many(name: str, changed: dict[int, float]) -> Path:
        cases = [
            first
            | {"id": f"matmul/m={m}", "name": f"case_{m}", "params": {"m": m}, "samples": {}, "evidence": []}
            | {"values": [changed.get(m, 100)] * 3, "average": changed.get(m, 100)}
            for m in range(1, 10_001)
        ]
        return write(folder / name, results, cases)

    tbench("compare", many("a.json", {}), many("b.json", {7777: 200, 4242: 50}), "--html", folder / "large.html")


def write_history_page(folder: Path) -> None:
    """Fourteen cases in ten runs. The last case is slower from the sixth run on."""
    results = json.loads((folder / "real.json").read_text())
    (folder / "runs").mkdir()
    for run in range(10):
        cases = [
            results["cases"][0]
            | {"id": f"case/n={n}", "name": f"case_{n}", "evidence": [], "values": [time] * 3, "average": time}
            for n, time in enumerate([100] * 13 + [100 if run < 5 else 150])
        ]
        revision = {"commit": f"{run}" * 40, "subject": HOSTILE_NAME, "time": "2026-01-31T09:30:00Z", "depth": run}
        machine = {"driver": "old" if run < 5 else "new"}
        write(folder / f"runs/{run}.json", results | {"revision": revision, "machine": machine}, cases)
    tbench("history", folder / "runs", "--html", folder / "history.html")


def failures_in(browser: str, page: Path, theme: str) -> list[str]:
    checked = page.with_suffix(".checked.html")
    checks = f"<script>{(HERE / 'checks.js').read_text()}</script>"
    checked.write_text(page.read_text().replace("<style>", checks + "<style>", 1))
    flags = [
        "--headless",
        "--no-sandbox",  # CI runs as root, and the page is our own
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={page.parent / 'profile'}",
        f"--blink-settings=preferredColorScheme={0 if theme == 'dark' else 1}",
        "--window-size=1280,900",
        "--virtual-time-budget=20000",
        "--dump-dom",
    ]
    address = f"{checked.as_uri()}#{page.stem},{theme}"
    done = subprocess.run([browser, *flags, address], capture_output=True, text=True, timeout=300)
    outcome = re.match(r"\s*<!DOCTYPE html>\s*<html[^>]*><output>(.*)</output>", done.stdout, re.DOTALL)
    return list(json.loads(html.unescape(outcome[1]))) if outcome else [f"the checks did not end: {done.stderr[-500:]}"]


def main(browser: str) -> int:
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        write_pages(Path(scratch))
        write_history_page(Path(scratch))
        for page, theme in [("run", "light"), ("names", "light"), ("large", "dark"), ("history", "light")]:
            failures = failures_in(browser, Path(scratch) / f"{page}.html", theme)
            print(f"page {page}, {theme}: {'FAILED' if failures else 'ok'}", *failures, sep="\n  ")
            failed |= bool(failures)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
