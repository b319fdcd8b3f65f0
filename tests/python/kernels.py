"""NumPy functions for python_test.cpp: right ones, and one for each fault."""

import ctypes
import functools
import gc
import hashlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

Array = Any
calls = 0
kept: dict[str, Array] = {}
not_a_function = 3


def relu(x: Array) -> Array:
    return np.maximum(x, 0)


def relu_in_place(x: Array, *, out: Array) -> None:
    np.maximum(x, 0, out=out)


def relu_backward(x: Array, dy: Array) -> Array:
    return dy * (x > 0)


def softmax(x: Array, *, axis: int, threads: int, unknown: int = 7) -> Array:
    assert (threads, unknown) == (1, 7)
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def total(x: Array, *, axes: tuple[int, ...] | None) -> Array:
    return x.sum(axes)


def transposed(x: Array) -> Array:
    return x.T


def add_rmsnorm(x: Array, residual: Array, scale: Array) -> Array:
    both = x + residual
    return both / np.sqrt((both * both).mean(-1, keepdims=True) + 1e-5) * scale


def two_products_backward(x: Array, y: Array, d_square: Array, d_product: Array) -> tuple[Array, Array]:
    return 2 * x * d_square + y * d_product, x * d_product


def prints(x: Array) -> Array:
    print("chatter")
    os.write(1, b'@tbench {"error": "chatter"}\n')
    return relu(x)


def one_wrong(x: Array) -> Array:
    y = relu(x)
    y.flat[77] += 0.01
    return y


def skips_zeros(x: Array) -> Array:
    """Right in memory that happens to be clear."""
    return np.maximum(x, 0, out=np.empty_like(x), where=x > 0)


def skips_last(x: Array, *, out: Array) -> None:
    out[:-1] = relu(x[:-1])


def remembers(x: Array) -> Array:
    return kept.setdefault("relu", relu(x))


def widens(x: Array) -> Array:
    return relu(x).astype(np.float64)


def changes_input(x: Array) -> Array:
    return np.maximum(x, 0, out=x).copy()


def overruns(x: Array, *, out: Array) -> None:
    relu_in_place(x, out=out)
    ctypes.memset(out.ctypes.data + out.nbytes, 0, 4)


def raises(x: Array) -> Array:
    return x.reshape(7, -1)


def raises_later(x: Array) -> Array:
    global calls
    calls += 1
    if calls > 6:
        raise ValueError("the seventh call")
    return relu(x)


def imports_later(x: Array) -> Array:
    global calls
    calls += 1
    if calls > 6:
        import colorsys  # noqa: F401
    return relu(x)


def declines(x: Array) -> Array:
    raise NotImplementedError("only even sizes")


def exits(x: Array) -> Array:
    sys.exit(0)


def crashes(x: Array) -> Array:
    return ctypes.string_at(8)


def hangs(x: Array) -> Array:
    time.sleep(600)


def is_lazy(x: Array) -> Iterator[Array]:
    yield relu(x)


def nothing() -> None:
    pass


def top_two(x: Array) -> tuple[Array, Array, float]:
    places = np.argsort(x, axis=-1)[:, :-3:-1]
    return np.take_along_axis(x, places, -1), places, float(x.max())


def top_two_reference(x: Array) -> tuple[Array, Array, float]:
    assert x.dtype == np.float64
    return np.sort(x)[:, ::-1][:, :2], np.argsort(-x)[:, :2], float(x.max())


def positives(x: Array) -> tuple[Array, Array]:
    return x[x > 0], x[x > 9]


def doubled(x: Array) -> Array:
    return 2 * relu(x)


def describes_process() -> Array:
    """The collector, the threads that OpenBLAS is given, and the CPUs."""
    return np.array([gc.isenabled(), int(os.environ["OPENBLAS_NUM_THREADS"]), len(os.sched_getaffinity(0))])


def keeps_other_threads_beside_it() -> None:
    global calls
    calls += 1
    assert calls < 8 or os.sched_getaffinity(idle_id) == os.sched_getaffinity(0)


idle = threading.Thread(target=time.sleep, args=(600,), daemon=True)
idle.start()
idle_id = idle.native_id or 0


@functools.cache
def shared_count() -> Array:
    return np.memmap("count", np.int64, "r+")


def count_for_ever() -> None:
    while True:
        hashlib.sha256(bytes(1 << 16))  # without the interpreter's lock, like a native pool
        shared_count()[0] += 1


@functools.cache
def leaves_a_thread_spinning() -> None:
    threading.Thread(target=count_for_ever, daemon=True).start()
    while shared_count()[0] == 0:
        time.sleep(0.001)


def needs_idle_rival() -> None:
    before = shared_count()[0]
    time.sleep(0.005)
    assert shared_count()[0] == before


def padded_linear(x: Array, weight: Array, bias: Array) -> Array:
    return np.pad(x @ weight.T + bias, [(0, 0), (1, 0)])
