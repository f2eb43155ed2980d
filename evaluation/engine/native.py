"""How the engine is compiled: plain functions over C structs that point into NumPy arrays.

A fit on a small set takes a few microseconds, less than Numba needs to unbox a handful of arrays
or count references to them. So Python fills a struct once, and compiled code gets its address.
"""

import ctypes
import hashlib
import inspect
import pickle
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

Doubles: TypeAlias = Annotated[Any, np.float64]
Floats: TypeAlias = Annotated[Any, np.float32]
Ints: TypeAlias = Annotated[Any, np.int32]
Longs: TypeAlias = Annotated[Any, np.int64]

CACHE_LINE = 64

# Untyped, since callers of an intrinsic leave out its first argument.
intrinsic: Any = numba.extending.intrinsic

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def _internal(function: Any, inline: bool) -> Any:
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_OPTIONS}
    dispatcher: Any = numba.njit(forceinline=inline, **options)(function)
    # Numba would compile a function, and all that it calls, again for each constant passed to it.
    typed_call = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: typed_call(
        tuple(map(types.unliteral, arguments)), keywords
    )
    return dispatcher


def compiled(function: Any) -> Any:
    return _internal(function, inline=False)


def inlined(function: Any) -> Any:
    return _internal(function, inline=True)


def entry_point(function: Any, signature: Any) -> Any:
    """Compile a function that Python calls, through Numba's disk cache where that is usable."""
    try:
        return numba.njit(signature, cache=True, nogil=True, **_OPTIONS)(function)
    except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):
        return numba.njit(signature, nogil=True, **_OPTIONS)(function)


def source_digest() -> int:
    """A number that changes with any file of the engine; Numba's cache watches only one file."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return int.from_bytes(hashlib.sha256(sources).digest()[:7])


class Struct:
    """A C struct whose fields are the annotations of a subclass. It keeps its arrays alive."""

    layout: ClassVar[Any]
    view: ClassVar[Any]
    elements: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        fields = inspect.get_annotations(cls)
        cls.elements = {
            name: kind.__metadata__[0] for name, kind in fields.items() if kind not in (int, float)
        }
        members = [
            (name, ctypes.c_double if kind is float else ctypes.c_int64)
            for name, kind in fields.items()
        ]
        cls.layout = type(cls.__name__, (ctypes.Structure,), {"_fields_": members})
        cls.view = _view_as(cls.__name__, fields)

    def __init__(self, **values: Any) -> None:
        memory = self.layout()
        self.__dict__.update(memory=memory, address=ctypes.addressof(memory), arrays={})
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.elements:
            if value.dtype != self.elements[name] or not value.flags.c_contiguous:
                raise TypeError(f"{name} needs a contiguous array of {self.elements[name]}")
            self.arrays[name] = value
            value = value.ctypes.data
        elif isinstance(value, Struct):
            self.arrays[name], value = value, value.address
        setattr(self.memory, name, value)

    def __getattr__(self, name: str) -> Any:
        return self.arrays[name] if name in self.elements else getattr(self.memory, name)

    def allocate(self, **sizes: int) -> None:
        self._carve(np.zeros, sizes)

    def reserve(self, **sizes: int) -> None:
        """As `allocate`, but not zeroed: what is never written takes no memory."""
        self._carve(np.empty, sizes)

    def _carve(self, new_block: Any, sizes: dict[str, int]) -> None:
        """Point array fields into one new block of memory, each on a cache line of its own."""
        lengths = [np.dtype(self.elements[name]).itemsize * size for name, size in sizes.items()]
        length = sum(lengths) + CACHE_LINE * (len(sizes) + 1)
        block = new_block(length, np.uint8)
        base = address = block.ctypes.data
        for name, length in zip(sizes, lengths, strict=True):
            address += -address % CACHE_LINE
            self.arrays[name] = block[address - base :][:length].view(self.elements[name])
            setattr(self.memory, name, address)
            address += length


class _StructType(types.Record):
    """A record that may hold pointers, for which NumPy has no dtype."""

    @property
    def dtype(self) -> np.dtype:
        return np.dtype((np.void, self.size))


register_model(_StructType)(models.RecordModel)


def _view_as(title: str, fields: dict[str, Any]) -> Any:
    """The compiled function that turns an address into a struct with these fields."""

    def numba_type(kind: Any) -> Any:
        if kind in (int, float):
            return numba.from_dtype(np.dtype(np.float64 if kind is float else np.int64))
        return types.CPointer(numba.from_dtype(np.dtype(kind.__metadata__[0])))

    members: Any = [
        (name, {"type": numba_type(kind), "offset": 8 * place, "alignment": None})
        for place, (name, kind) in enumerate(fields.items())
    ]
    record = _StructType(members, 8 * len(members), aligned=True)

    def view(typing: Any, address: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(record))

        return record(types.int64), build

    view.__name__ = f"view_{title}"
    return intrinsic(view)


@intrinsic
def at(typing: Any, pointer: Any, offset: Any) -> Any:
    """The pointer `offset` elements further on."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]])

    return pointer(pointer, types.int64), build


@intrinsic
def read_clock(typing: Any, address: Any) -> Any:
    """Call the C function `double clock(void)` at this address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), []).as_pointer()
        return builder.call(builder.inttoptr(arguments[0], kind), [])

    return types.float64(types.int64), build
