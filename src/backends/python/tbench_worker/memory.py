"""Host tensors as they pass between the worker's library and a framework."""

import ctypes
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

# tbench's name for each dtype, with the frameworks' name, DLPack's code and the bytes of an element.
DTYPES = {
    "f32": ("float32", 2, 4),
    "tf32": ("float32", 2, 4),
    "f16": ("float16", 2, 2),
    "bf16": ("bfloat16", 4, 2),
    "i8": ("int8", 0, 1),
    "i16": ("int16", 0, 2),
    "i32": ("int32", 0, 4),
    "i64": ("int64", 0, 8),
    "u8": ("uint8", 1, 1),
    "u16": ("uint16", 1, 2),
    "u32": ("uint32", 1, 4),
    "bool": ("bool", 6, 1),
}
TBENCH_NAMES = {entry[0]: name for name, entry in DTYPES.items() if name != "tf32"}
DL_CPU = 1


def is_dense(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Whether the elements fill one block, in whatever order of the axes."""
    step = 1
    for stride, size in sorted((stride, size) for stride, size in zip(strides, shape, strict=True) if size > 1):
        if stride != step:
            return False
        step *= size
    return True


class ManagedTensor(ctypes.Structure):
    """DLPack's DLManagedTensor, with its members' members written out."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
    )


CAPSULE_NAME = b"dltensor"
# JAX calls the deleter even if it is null. A callback in Python might be called after the interpreter has ended.
DOES_NOTHING = ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


@dataclass
class Memory:
    address: int
    dtype: str
    shape: Sequence[int]
    strides: Sequence[int]  # in elements
    owner: object = None  # keeps it alive, where it is not tbench's
    managed: ManagedTensor | None = None

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Memory":
        return Memory(fields["address"], fields["dtype"], fields["shape"], fields["strides"])

    def json(self) -> dict[str, Any]:
        """tbench's tensors have at least one axis."""
        shape, strides = list(self.shape) or [1], list(self.strides) or [1]
        return {"address": self.address, "dtype": self.dtype, "shape": shape, "strides": strides}

    @property
    def element_bytes(self) -> int:
        return DTYPES[self.dtype][2]

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.element_bytes

    def is_row_major(self) -> bool:
        strides = [stride for stride, size in zip(self.strides, self.shape, strict=True) if size > 1]
        return strides == sorted(strides, reverse=True)

    def __dlpack_device__(self) -> tuple[int, int]:
        return DL_CPU, 0

    def __dlpack__(self, **_: object) -> object:
        if self.managed is None:
            sizes = ctypes.c_int64 * len(self.shape)
            kind = DTYPES[self.dtype][1], 8 * self.element_bytes, 1
            self.managed = ManagedTensor(
                self.address, DL_CPU, 0, len(self.shape), *kind, sizes(*self.shape), sizes(*self.strides)
            )
            self.managed.deleter = DOES_NOTHING
            # A framework reads it when it frees the tensor, which may be as late as the interpreter's exit.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(self.managed))
        return new_capsule(ctypes.addressof(self.managed), CAPSULE_NAME, None)
