"""A graph as the worker's library describes it, and the table of the ops that have a form in PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import Unsupported

FLOATS = ("torch.float64", "torch.float32", "torch.bfloat16", "torch.float16")


@dataclass(eq=False)
class Value:
    """A tensor. In a format string it is its variable."""

    variable: str
    shape: list[int]
    dtype: str
    producer: "Node | None" = None
    readers: list["Node"] = field(default_factory=list)
    is_output: bool = False

    def __str__(self) -> str:
        return self.variable

    @property
    def is_float(self) -> bool:
        return self.dtype in FLOATS

    @property
    def is_half(self) -> bool:
        return self.dtype in FLOATS[2:]

    def to(self, dtype: str) -> str:
        return self.variable if dtype == self.dtype else f"{self}.to({dtype})"


@dataclass
class Scope:
    """What the nodes of one graph share."""

    on_gpu: bool
    is_model: bool
    constants: list[str] = field(default_factory=list)

    def constant(self, source: str) -> str:
        """A variable for what is worked out once, before timing."""
        if source not in self.constants:
            self.constants.append(source)
        return f"c{self.constants.index(source)}"


@dataclass(eq=False)
class Node:
    op: str
    name: str
    keys: Mapping[str, Any]
    inputs: list[Value]
    output: Value
    scope: Scope
    program: Mapping[str, Any] | None
    window: Mapping[str, Any] | None

    def refusal(self, what: str) -> Unsupported:
        return Unsupported(f"`impl: torch` has no form for {what}, in the node '{self.name}'; use another `impl`")


Translation = Callable[[Node], str]
TRANSLATIONS: dict[str, tuple[Translation, Sequence[str]]] = {}


def translates(ops: str, keys: str = "") -> Callable[[Translation], Translation]:
    """Names the ops that a function gives an expression for, and the keys that it heeds. Any other key is refused."""

    def register(translation: Translation) -> Translation:
        TRANSLATIONS.update(dict.fromkeys(ops.split(), (translation, keys.split())))
        return translation

    return register


def padded(x: object, before: Sequence[int], after: Sequence[int], arguments: str = "") -> str:
    sizes = [size for ends in reversed(list(zip(before, after, strict=True))) for size in ends]
    return f"F.pad({x}, {sizes}{arguments})"
