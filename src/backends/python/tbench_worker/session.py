"""One case, from its tensors to the timing loop. Each public method answers the request of its name."""

import ctypes
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import repeat
from time import perf_counter, perf_counter_ns
from typing import Any

from .errors import CaseError, Unsupported, summary_of
from .frameworks import Tensor, fetched, leaves, owner_of
from .memory import DTYPES, Memory
from .watch import Watch
from .work import Call, Request, Work

MOST_WARM_UP_CALLS = 6  # torch.compile gives up after eight compilations, and then runs eagerly
CHEAP_CALL = 0.05  # seconds
FEWEST_CHEAP_CALLS = 3  # TorchScript optimises on the second and third
M_PERTURB = -6
PERTURB_WITH_NAN = 0x100  # new blocks are filled with the complement of its low byte


@contextmanager
def poisoned_allocations() -> Iterator[None]:
    """A new tensor may get the memory of an earlier, right one, which would hide an element that is never written."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_PERTURB, PERTURB_WITH_NAN)
    try:
        yield
    finally:
        mallopt(M_PERTURB, 0)


class Session:
    def __init__(self, work: Work, reference: Work | None, label: str, watch: Watch) -> None:
        self.work = work
        self.reference = reference
        self.label = label
        self.watch = watch
        self.framework = work.framework
        self.memories: list[Memory] = []  # the inputs' and then the outputs'
        self.tensors: list[Tensor] = []
        self.input_count = 0
        self.call: Call = lambda: None
        self.result: object = None
        self.lent: list[Memory] = []
        self.views: list[int] = []  # the outputs that the function does not write
        self.returns_futures = False
        self.wait: Callable[[], object] | None = None

    def allocate(self, request: Request) -> dict[str, Any]:
        device_name = self.framework.start(request["threads"], request["dtype"])
        if self.reference and self.reference.framework is not self.framework:
            self.reference.framework.start(request["threads"], request["dtype"])
        self.memories = [Memory.from_json(fields) for fields in request["tensors"]]
        self.input_count = request["inputs"]
        self.tensors = [self.work.place(index, memory) for index, memory in enumerate(self.memories)]
        if not self.input_count:
            self._bind()
        return {"device_name": device_name}

    def refresh(self, request: Request) -> None:
        for index in request["changed"]:
            self.tensors[index] = self.framework.refresh(self.tensors[index], self.memories[index])
        if min(request["changed"]) < self.input_count:
            with self._declining():
                self._bind()

    def _bind(self) -> None:
        self.call = lambda: None  # frees what the last forward pass saved
        call = self.work.bind(self.tensors[: self.input_count], self.tensors[self.input_count :])
        if self.views:
            call = self._with_copies(call)
        self.call = (lambda: sys.modules["jax"].block_until_ready(call())) if self.returns_futures else call

    def _with_copies(self, call: Call) -> Call:
        copy, views, targets = self.framework.copy, self.views, self.tensors[self.input_count :]

        def call_and_copy() -> list[Tensor]:
            results = leaves(call())
            for index in views:
                results[index] = copy(results[index], targets[index])
            return results

        return call_and_copy

    @contextmanager
    def _declining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.result is None and not isinstance(error, CaseError) and self.work.declines(error):
                raise Unsupported(f"{self.label} cannot do this case: {summary_of(error)}") from None
            raise

    def call_once(self, _: Request) -> None:
        with self._declining():
            self.watch.hook_new_compilers()
            self.result = self.call()

    def warm_up(self, request: Request) -> dict[str, Any]:
        """Calls the function until it neither imports nor compiles."""
        self.call_once(request)
        results = self._results()
        self.returns_futures = any(hasattr(result, "block_until_ready") for result in results)
        warnings = self._inspect(results) if self.input_count < len(self.memories) else []
        del results
        if self.returns_futures or self.views:
            self._bind()
        for calls in range(2, MOST_WARM_UP_CALLS + 1):
            before, start = self.watch.state(), perf_counter()
            self.call_once(request)
            event = self.watch.since(before)
            if not event and (calls >= FEWEST_CHEAP_CALLS or perf_counter() - start > CHEAP_CALL):
                self.wait = self.framework.wait()
                return {"warnings": warnings}
        raise CaseError(
            f"{event} in each of the first calls of {self.label}, so that would be timed; compile once, outside the "
            "function, and keep its static arguments the same"
        )

    def _results(self) -> list[Tensor]:
        return self.tensors[self.input_count :] if self.work.writes_in_place else leaves(self.result)

    def _inspect(self, results: Sequence[Tensor]) -> list[str]:
        """Holds what an op's function returned against the op's outputs, and finds those that are only views."""
        wanted = self.memories[self.input_count :]
        if len(results) != len(wanted):
            raise CaseError(
                f"{self.label} returns {len(results)} tensors, and the case has {len(wanted)} "
                f"({', '.join(self.work.case['outputs'])}); return them, or write to a keyword-only `out`"
            )
        starts = [self.framework.extent(tensor)[0] for tensor in self.tensors[: self.input_count]]
        taken = [range(start, start + memory.bytes) for start, memory in zip(starts, self.memories, strict=False)]
        for index, (result, memory) in enumerate(zip(results, wanted, strict=True)):
            owner = owner_of(result)
            if owner is None:
                raise CaseError(f"{self.label} returns a {type(result).__name__}, where the case has a tensor")
            got = list(result.shape) or [1], owner.dtype_of(result)
            if got != (list(memory.shape), DTYPES[memory.dtype][0]):
                raise CaseError(
                    f"{self.label} returns {'x'.join(map(str, got[0]))} of {got[1]} as output {index}, and the case "
                    f"has {'x'.join(map(str, memory.shape))} of {DTYPES[memory.dtype][0]}"
                )
            start, is_dense = owner.extent(result)
            is_view = not is_dense or any(start in block for block in taken)
            if is_view and owner.name == self.framework.name and index not in self.work.states:
                self.views.append(index)
            taken.append(range(start, start + memory.bytes))
        if not self.views or not self.work.case["is_users"]:
            return []
        return [f"{self.label} returns a view, where other kernels write the output; the time includes a copy of it"]

    def run(self, iterations: int) -> float:
        """The timed region. Freeing a result is part of it, as its allocation is."""
        call, wait, before = self.call, self.wait, self.watch.state()
        turns = repeat(None, iterations - 1)
        if wait:
            wait()
        start = perf_counter_ns()
        self.result = None
        for _ in turns:
            call()
        self.result = call()
        if wait:
            wait()
        end = perf_counter_ns()
        if event := self.watch.since(before):
            raise CaseError(f"{event} while {self.label} was timed; make that happen at the import or the first call")
        return (end - start) * 1e-9

    def run_poisoned(self, _: Request) -> float:
        with poisoned_allocations():
            return self.run(1)

    def feed(self, request: Request) -> float:
        index = request["input"]
        wait = self.wait or (lambda: None)
        wait()
        start = perf_counter()
        self.framework.feed(self.tensors[index], self.memories[index])
        wait()
        return perf_counter() - start

    def evict(self, _: Request) -> None:
        self.framework.evict()

    def outputs(self, request: Request) -> list[dict[str, Any]]:
        results = self._results()[request["first"] : request["end"]]
        return self._lend(results)

    def expected(self, _: Request) -> list[dict[str, Any]]:
        assert self.reference is not None
        framework = self.reference.framework
        with framework.in_float64():
            inputs = [framework.widened(memory) for memory in self.memories[: self.input_count]]
            return self._lend(leaves(self.reference.bind(inputs, [])()))

    def _lend(self, results: Sequence[Tensor]) -> list[dict[str, Any]]:
        """Their memory stays until `release`."""
        self.lent = [fetched(result) for result in results]
        return [memory.json() for memory in self.lent]

    def release(self, _: Request) -> None:
        self.lent = []
