"""C structs that point into NumPy arrays: what compiled functions read and write.

A fit on a small set takes a few microseconds, less than Numba needs to unbox a handful of arrays
or count references to them. So Python fills a struct once, and compiled code gets its address.
"""

import ctypes
import inspect
from typing import Annotated, Any, ClassVar, TypeAlias

import numpy as np

Doubles: TypeAlias = Annotated[Any, np.float64]
Floats: TypeAlias = Annotated[Any, np.float32]
Ints: TypeAlias = Annotated[Any, np.int32]
Longs: TypeAlias = Annotated[Any, np.int64]

# Loops take this many numbers at a time, and arrays are padded to match.
WIDTH = 8
CACHE_LINE = 64
LINE = 16  # the single-precision numbers in one


def padded(count: Any, multiple: int = WIDTH) -> Any:
    return count + -count % multiple


class Struct:
    """Its fields are the annotations of a subclass: numbers, arrays and other structs."""

    layout: ClassVar[Any]
    elements: ClassVar[dict[str, np.dtype]]

    def __init_subclass__(cls) -> None:
        fields = inspect.get_annotations(cls)
        cls.elements = {
            name: np.dtype(kind.__metadata__[0])
            for name, kind in fields.items()
            if hasattr(kind, "__metadata__")
        }
        members = [
            (name, ctypes.c_double if kind is float else ctypes.c_int64)
            for name, kind in fields.items()
        ]
        cls.layout = type(cls.__name__, (ctypes.Structure,), {"_fields_": members})

    def __init__(self, **values: Any) -> None:
        memory = self.layout()
        self.__dict__.update(memory=memory, address=ctypes.addressof(memory))
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        """Arrays and structs are kept alive for as long as a field points at them."""
        if name in self.elements:
            self.__dict__[name] = array = np.ascontiguousarray(value, self.elements[name])
            value = array.ctypes.data
        elif isinstance(value, Struct):
            self.__dict__[name], value = value, value.address
        setattr(self.memory, name, value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.memory, name)

    def allocate(self, **sizes: int) -> Any:
        """Point array fields into a new block of zeros, each on a cache line of its own."""
        return self._carve(np.zeros, sizes)

    def reserve(self, **sizes: int) -> Any:
        """As `allocate`, but not zeroed: what is never written takes no memory."""
        return self._carve(np.empty, sizes)

    def _carve(self, new_block: Any, sizes: dict[str, int]) -> Any:
        lengths = [self.elements[name].itemsize * int(size) for name, size in sizes.items()]
        block = new_block(sum(lengths) + CACHE_LINE * (len(sizes) + 1), np.uint8)
        base = address = block.ctypes.data
        for (name, size), length in zip(sizes.items(), lengths, strict=True):
            address = padded(address, CACHE_LINE)
            self.__dict__[name] = np.ndarray(size, self.elements[name], block, address - base)
            setattr(self.memory, name, address)
            address += length
        return self
