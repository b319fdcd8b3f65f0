"""Functions of a known length."""

import os
from time import perf_counter_ns

NANOSECONDS = round(1000 * float(os.environ.get("SPIN_US", "200")))


def nothing() -> None:
    pass


def spin() -> None:
    end = perf_counter_ns() + NANOSECONDS
    while perf_counter_ns() < end:
        pass
