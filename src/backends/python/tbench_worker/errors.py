"""Failures, in the form in which the worker's library takes them."""

import platform
import sys
import traceback
from pathlib import Path

OWN_FOLDER = str(Path(__file__).parent)
MOST_FRAMES = 12


class CaseError(Exception):
    """Its message is all that the user needs."""


class Unsupported(CaseError):
    """The one failure that `optional` turns into `skipped`."""


def interpreter() -> str:
    return f"{sys.executable} (Python {platform.python_version()})"


def traceback_of(error: BaseException) -> str:
    """Indented lines without tbench's own frames, each after a newline."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not frame.filename.startswith((OWN_FOLDER, "<frozen importlib"))]
    if len(frames) > MOST_FRAMES:
        frames = frames[: MOST_FRAMES // 2] + frames[-MOST_FRAMES // 2 :]
    report.stack[:] = frames or report.stack[-1:]
    return "".join(f"\n  {line}" for line in "".join(report.format()).splitlines())


def summary_of(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return type(error).__name__ + (f": {lines[0]}" if lines else "")


def failure_of(error: BaseException, culprit: str) -> dict[str, str]:
    if isinstance(error, CaseError):
        return {"unsupported" if isinstance(error, Unsupported) else "error": str(error)}
    return {"error": f"{culprit} raised {summary_of(error)}{traceback_of(error)}"}
