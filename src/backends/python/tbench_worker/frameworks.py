"""What a worker needs of PyTorch, JAX or NumPy. Each is imported only when a case uses it."""

import abc
import contextlib
import ctypes
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

from .errors import CaseError, Unsupported, interpreter, summary_of
from .memory import DTYPES, TBENCH_NAMES, Memory, is_dense

Tensor = Any
Function = Callable[..., Any]

FLUSH_BYTES = 256 << 20  # over twice the cache of a GPU that does not tell its size


def leaves(result: object) -> list[Tensor]:
    """The tensors and numbers in what a function returned."""
    if isinstance(result, dict):  # jax.jit sorts a plain dict's keys
        result = [result[key] for key in (sorted(result, key=str) if type(result) is dict else result)]
    if isinstance(result, tuple | list):
        return [leaf for item in result for leaf in leaves(item)]
    return [] if result is None else [result]


def stand_in(dtype: str) -> str:
    """The type that holds the values of one that tbench lacks."""
    return dtype if dtype in TBENCH_NAMES else ("int64" if "int" in dtype else "float32")


class Framework(abc.ABC):
    name: str

    def __init__(self, device: str) -> None:
        self.module = importlib.import_module(self.name)
        self.device = device

    @property
    def version(self) -> str:
        return f"{self.name} {self.module.__version__}"

    def start(self, threads: int, dtype: str) -> str:
        """Readies the device, and gives its name if it is a GPU."""
        if self.device != "cpu":
            raise Unsupported(f"{self.name} has no GPU; use `device: cpu`, or set `framework`")
        return ""

    @abc.abstractmethod
    def share(self, memory: Memory) -> Tensor:
        """The same memory, as a tensor."""

    def place(self, memory: Memory) -> Tensor:
        """On the CPU, with no copy."""
        return self.share(memory)

    def refresh(self, placed: Tensor, memory: Memory) -> Tensor:
        """What `place` gave, after `memory` has changed."""
        return placed

    def feed(self, placed: Tensor, memory: Memory) -> None:
        """Copies an input to the GPU."""
        raise NotImplementedError

    def evict(self) -> None:
        """Empties the GPU's cache."""
        raise NotImplementedError

    def wait(self) -> Callable[[], object] | None:
        """What waits for all of the device's work, where a call may return before that is done."""
        return None

    @abc.abstractmethod
    def dtype_of(self, tensor: Tensor) -> str: ...

    @abc.abstractmethod
    def extent(self, tensor: Tensor) -> tuple[int, bool]:
        """Its address on its device, and whether it is dense."""

    @abc.abstractmethod
    def copy(self, tensor: Tensor, target: Tensor) -> Tensor: ...

    @abc.abstractmethod
    def fetch(self, tensor: Tensor) -> Memory:
        """On the host, in a type that tbench has."""

    @abc.abstractmethod
    def widened(self, memory: Memory) -> Tensor:
        """A copy, in float64 if it holds floats."""

    def in_float64(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def gradient(
        self, function: Function, inputs: Sequence[Tensor], wanted: Sequence[int], seeds: Sequence[Tensor] | None
    ) -> Callable[[], object]:
        """Runs the forward pass, and gives what computes the gradients of the `wanted` inputs."""
        raise Unsupported(f"{self.name} has no gradients; use `pass: forward`, or write the function in PyTorch or JAX")


def seed_from(count: Tensor) -> Tensor:
    """An output's gradient from 0, 1, 2, ...: scattered between -1 and 1, and the same in any framework and dtype."""
    return (count % 1009 * 389 % 127 - 63) / 64


class NumPy(Framework):
    name = "numpy"

    def share(self, memory: Memory) -> Tensor:
        if memory.dtype == "bf16":
            raise Unsupported("NumPy has no bf16; use another `dtype` or `framework`")
        # Through DLPack the array would be read-only, which `out` and many compiled extensions cannot take.
        block = (ctypes.c_char * memory.bytes).from_address(memory.address)
        strides = [stride * memory.element_bytes for stride in memory.strides]
        return self.module.ndarray(memory.shape, DTYPES[memory.dtype][0], block, strides=strides)

    def dtype_of(self, tensor: Tensor) -> str:
        return self.module.asarray(tensor).dtype.name

    def extent(self, tensor: Tensor) -> tuple[int, bool]:
        array = self.module.asarray(tensor)
        return array.ctypes.data, is_dense(array.shape, [stride // array.itemsize for stride in array.strides])

    def copy(self, tensor: Tensor, target: Tensor) -> Tensor:
        target[...] = tensor
        return target

    def fetch(self, tensor: Tensor) -> Memory:
        array = self.module.asarray(tensor)
        if array.dtype.kind == "c":
            array = self.module.stack([array.real, array.imag], -1)
        if array.dtype.name not in TBENCH_NAMES or not array.dtype.isnative or not self.extent(array)[1]:
            array = array.astype(stand_in(array.dtype.name), order="C")
        strides = [stride // array.itemsize for stride in array.strides]
        return Memory(array.ctypes.data, TBENCH_NAMES[array.dtype.name], array.shape, strides, array)

    def widened(self, memory: Memory) -> Tensor:
        array = self.share(memory)
        return array.astype("float64" if array.dtype.kind == "f" else array.dtype)


class Jax(Framework):
    name = "jax"

    def start(self, threads: int, dtype: str) -> str:
        jax = self.module
        # With it each call goes to another thread and back. It is waited for all the same.
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        kind, _, index = self.device.partition(":")
        try:
            self.target = jax.devices(kind)[int(index or 0)]
        except (RuntimeError, IndexError):
            raise Unsupported(f"JAX in {interpreter()} does not find the device {self.device}") from None
        jax.config.update("jax_default_device", self.target)
        if kind == "cpu":
            return ""
        jax.config.update("jax_default_matmul_precision", "tensorfloat32" if dtype == "tf32" else "highest")
        return self.target.device_kind

    def share(self, memory: Memory) -> Tensor:
        if not memory.is_row_major():
            raise Unsupported("JAX's arrays have no strides, so an image cannot be in NHWC order; add `layout: nchw`")
        return self.module.dlpack.from_dlpack(memory)

    def place(self, memory: Memory) -> Tensor:
        return self.module.device_put(self.share(memory), self.target).block_until_ready()

    def refresh(self, placed: Tensor, memory: Memory) -> Tensor:
        return self.place(memory)  # an array may not change

    def feed(self, placed: Tensor, memory: Memory) -> None:
        self.place(memory)

    def evict(self) -> None:
        self.module.numpy.zeros(FLUSH_BYTES, "uint8").block_until_ready()

    def dtype_of(self, tensor: Tensor) -> str:
        return tensor.dtype.name

    def extent(self, tensor: Tensor) -> tuple[int, bool]:
        return tensor.unsafe_buffer_pointer(), True

    def copy(self, tensor: Tensor, target: Tensor) -> Tensor:
        return tensor.copy()

    def fetch(self, tensor: Tensor) -> Memory:
        return NumPy("cpu").fetch(tensor)

    @contextlib.contextmanager
    def in_float64(self) -> Iterator[None]:
        jax = self.module
        with (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True):
            yield

    def widened(self, memory: Memory) -> Tensor:
        array = self.place(memory)
        return array.astype("float64") if "float" in array.dtype.name else array

    def gradient(
        self, function: Function, inputs: Sequence[Tensor], wanted: Sequence[int], seeds: Sequence[Tensor] | None
    ) -> Callable[[], object]:
        jax = self.module

        def forward(*variables: Tensor) -> list[Tensor]:
            given = dict(zip(wanted, variables, strict=True))
            outputs = leaves(function(*(given.get(index, tensor) for index, tensor in enumerate(inputs))))
            return [y for y in outputs if "float" in y.dtype.name]

        outputs, pull_back = jax.vjp(forward, *(inputs[index] for index in wanted))
        if seeds is None:
            seeds = [seed_from(jax.numpy.arange(y.size)).astype(y.dtype) for y in outputs]
        shaped = [seed.reshape(y.shape) for y, seed in paired(outputs, seeds)]
        jax.block_until_ready((pull_back, shaped))
        # Traced anew for each forward pass, since JAX cannot tell that two of them are alike.
        compiled = jax.jit(lambda pull, seeds: pull(seeds)).lower(pull_back, shaped).compile()
        return lambda: compiled(pull_back, shaped)


class Torch(Framework):
    name = "torch"

    def start(self, threads: int, dtype: str) -> str:
        torch = self.module
        torch.set_num_threads(threads)
        if self.device == "cpu":
            return ""
        if torch.device(self.device).index >= torch.cuda.device_count():
            raise Unsupported(f"PyTorch {torch.__version__} in {interpreter()} does not find the GPU {self.device}")
        torch.cuda.set_device(self.device)
        torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = dtype == "tf32"
        self.pinned: dict[int, Tensor] = {}
        return torch.cuda.get_device_name(self.device)

    def share(self, memory: Memory) -> Tensor:
        return self.module.from_dlpack(memory)

    def place(self, memory: Memory) -> Tensor:
        return self.share(memory).to(self.device)

    def refresh(self, placed: Tensor, memory: Memory) -> Tensor:
        if placed.data_ptr() != memory.address:
            placed.detach().copy_(self.share(memory))
        if self.device != "cpu" and memory.address in self.pinned:
            self.pinned[memory.address].copy_(self.share(memory))
        return placed

    def feed(self, placed: Tensor, memory: Memory) -> None:
        if memory.address not in self.pinned:
            self.pinned[memory.address] = self.share(memory).pin_memory()
        placed.data.copy_(self.pinned[memory.address], non_blocking=True)  # `data` hides the write from autograd

    def evict(self) -> None:
        torch = self.module
        cache = getattr(torch.cuda.get_device_properties(self.device), "L2_cache_size", FLUSH_BYTES // 2)
        torch.zeros(2 * cache, dtype=torch.uint8, device=self.device)

    def wait(self) -> Callable[[], object] | None:
        """Also under `device: cpu`, since a function may go to the GPU by itself."""
        return self.module.cuda.synchronize if self.module.cuda.is_initialized() else None

    def dtype_of(self, tensor: Tensor) -> str:
        return str(tensor.dtype).removeprefix("torch.")

    def extent(self, tensor: Tensor) -> tuple[int, bool]:
        return tensor.data_ptr(), is_dense(tensor.shape, tensor.stride())

    def copy(self, tensor: Tensor, target: Tensor) -> Tensor:
        return target.copy_(tensor)

    def fetch(self, tensor: Tensor) -> Memory:
        torch = self.module
        host = tensor.detach().to_dense().cpu().resolve_conj().resolve_neg()
        if host.is_complex():
            host = torch.view_as_real(host)
        host = host.to(getattr(torch, stand_in(self.dtype_of(host))))
        return Memory(host.data_ptr(), TBENCH_NAMES[self.dtype_of(host)], host.shape, host.stride(), host)

    def widened(self, memory: Memory) -> Tensor:
        tensor = self.share(memory)
        return tensor.to(self.device, self.module.float64 if tensor.is_floating_point() else tensor.dtype, copy=True)

    def gradient(
        self, function: Function, inputs: Sequence[Tensor], wanted: Sequence[int], seeds: Sequence[Tensor] | None
    ) -> Callable[[], object]:
        torch = self.module
        # A compiled backward pass may otherwise overwrite what the forward one saved, and so run only once.
        if "torch._functorch.config" in sys.modules and hasattr(torch._functorch.config, "donated_buffer"):
            torch._functorch.config.donated_buffer = False
        arguments = [x.detach().requires_grad_() if index in wanted else x for index, x in enumerate(inputs)]
        with torch.enable_grad():
            outputs = [y for y in leaves(function(*arguments)) if torch.is_tensor(y) and y.is_floating_point()]
        if seeds is None:
            seeds = [seed_from(torch.arange(y.numel(), device=y.device)).to(y.dtype) for y in outputs]
        pairs = [(y, seed.reshape(y.shape)) for y, seed in paired(outputs, seeds) if y.requires_grad]
        if not pairs:
            raise CaseError("no output of the function has a gradient; use `pass: forward`")
        roots, shaped = zip(*pairs, strict=True)
        variables = [arguments[index] for index in wanted]
        grad = torch.autograd.grad
        return lambda: grad(roots, variables, shaped, retain_graph=True, allow_unused=True)


def paired(outputs: Sequence[Tensor], seeds: Sequence[Tensor]) -> Iterator[tuple[Tensor, Tensor]]:
    if len(outputs) != len(seeds):
        raise CaseError(f"the forward pass returns {len(outputs)} floating-point tensors, and should {len(seeds)}")
    return zip(outputs, seeds, strict=True)


FRAMEWORKS: dict[str, type[Framework]] = {"torch": Torch, "jax": Jax, "numpy": NumPy}


def framework_named(name: str, device: str) -> Framework:
    try:
        return FRAMEWORKS[name](device)
    except ModuleNotFoundError as error:
        raise Unsupported(
            f"{interpreter()} has no module {error.name}; install it there, or name another interpreter in `python`"
        ) from None
    except Exception as error:
        raise CaseError(f"{interpreter()} cannot import {name}: {summary_of(error)}") from None


def first_imported() -> str | None:
    return next((name for name in FRAMEWORKS if name in sys.modules), None)


def first_named_in(module: ModuleType) -> str | None:
    """For a second file, since by then the first one's imports are in the process."""
    homes = [value.__name__ if isinstance(value, ModuleType) else "" for value in vars(module).values()]
    return next((name for name in FRAMEWORKS if any(home.split(".")[0] == name for home in homes)), None)


def owner_of(result: object) -> Framework | None:
    """A function may return another framework's tensors than it was given."""
    for name, kind in (("torch", "Tensor"), ("jax", "Array"), ("numpy", "ndarray"), ("numpy", "generic")):
        if name in sys.modules and isinstance(result, getattr(sys.modules[name], kind)):
            return FRAMEWORKS[name]("cpu")
    return None


def fetched(result: object) -> Memory:
    if owner := owner_of(result):
        return owner.fetch(result)
    if not isinstance(result, int | float):
        raise CaseError(f"the function returns a {type(result).__name__}; return a tensor, or a tuple of tensors")
    number = ctypes.c_float(result) if isinstance(result, float) else ctypes.c_int64(result)
    return Memory(ctypes.addressof(number), "f32" if isinstance(result, float) else "i64", [1], [1], number)
