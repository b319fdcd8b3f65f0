"""What one iteration calls."""

import abc
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .errors import CaseError, Unsupported
from .frameworks import Framework, Function, Tensor
from .memory import Memory

Request = Mapping[str, Any]
Call = Callable[[], object]


class Work(abc.ABC):
    writes_in_place = False  # to the outputs that it is given, and so returns nothing of use
    states: Sequence[int] = ()  # the outputs that are updated inputs

    def __init__(self, framework: Framework, case: Request) -> None:
        self.framework = framework
        self.case = case

    def place(self, index: int, memory: Memory) -> Tensor:
        return self.framework.place(memory)

    @abc.abstractmethod
    def bind(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Call:
        """Does what is not timed. It is called again when an input has changed."""

    def declines(self, error: BaseException) -> bool:
        return isinstance(error, NotImplementedError)

    def gradient(self, function: Function, inputs: Sequence[Tensor]) -> Call:
        """The last of an op's inputs are the gradients of its outputs. Those of a `function` are made up."""
        count = len(inputs) - self.case["seeds"]
        return self.framework.gradient(function, inputs[:count], self.case["variables"], inputs[count:] or None)


def signature_of(function: Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):  # a compiled function need not have one
        return None


def hashable(value: object) -> object:
    """As jax.jit needs its static arguments."""
    return tuple(value) if isinstance(value, list) else value


class UserWork(Work):
    """A function of the user's."""

    def __init__(self, framework: Framework, case: Request, function: Function, name: str) -> None:
        super().__init__(framework, case)
        if case["pass"] == "train":
            raise Unsupported("a function of your own cannot run `pass: train`; time `forward` and `backward` apart")
        self.name = name
        self.signature = signature_of(function)
        count = len(case["inputs"]) - case["seeds"]
        can_differentiate = framework.name != "numpy" and self.takes(count)
        self.is_differentiated = case["pass"] == "backward" and (not case["seeds"] or can_differentiate)
        keywords = self.keywords()
        self.function = functools.partial(function, **keywords) if keywords else function
        if not self.is_differentiated and not self.takes(len(case["inputs"])):
            names = ", ".join(case["inputs"]) or "none"
            raise CaseError(f"{name}{self.signature} cannot take the case's inputs, which are {names}")

    def takes(self, count: int) -> bool:
        if self.signature is None:
            return True
        positional = [one for one in self.signature.parameters.values() if one.kind != one.KEYWORD_ONLY]
        try:
            self.signature.replace(parameters=positional).bind(*range(count))
        except TypeError:
            return False
        return True

    def keywords(self) -> dict[str, object]:
        keys, found = self.case["keys"], {}
        can_write = self.case["outputs"] and not self.is_differentiated and self.framework.name != "jax"
        for name, parameter in self.signature.parameters.items() if self.signature else ():
            if parameter.kind != parameter.KEYWORD_ONLY:
                continue
            is_required = parameter.default is parameter.empty
            if name == "out" and can_write:
                self.writes_in_place = True
            elif name in keys and (keys[name] is not None or is_required):
                found[name] = hashable(keys[name])
            elif is_required:
                offered = ", ".join([*keys, *(["out"] if can_write else [])])
                raise CaseError(f"{self.name} needs `{name}`, and this case has only {offered}; give it a default")
        return found

    def bind(self, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> Call:
        if self.is_differentiated:
            return self.gradient(self.function, inputs)
        if self.writes_in_place:
            return functools.partial(self.function, *inputs, out=outputs[0] if len(outputs) == 1 else tuple(outputs))
        return functools.partial(self.function, *inputs)
