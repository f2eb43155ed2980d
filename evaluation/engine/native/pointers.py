"""Structs and arrays as compiled code sees them: pointers, with no bounds and no counts."""

import functools
import inspect
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
)

from svmtune.evaluation.engine.native.structs import WIDTH

# Untyped, since callers of an intrinsic leave out its first argument.
intrinsic: Any = numba.extending.intrinsic

WORD = ir.IntType(64)


class StructType(types.Type):
    def __init__(self, struct: type) -> None:
        super().__init__(name=struct.__name__)
        self.fields = {
            name: (place, numba_type(kind))
            for place, (name, kind) in enumerate(inspect.get_annotations(struct).items())
        }


@functools.cache
def numba_type(annotation: Any) -> Any:
    if annotation in (int, float):
        return types.int64 if annotation is int else types.float64
    if isinstance(annotation, type):
        return StructType(annotation)
    return types.CPointer(numba.from_dtype(np.dtype(annotation.__metadata__[0])))


register_model(StructType)(models.OpaqueModel)


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.fields[name][1]


def kept_apart(access: Any, region: str) -> Any:
    """Tell LLVM that this load or store touches no other region, so fields stay in registers."""
    add = access.module.add_metadata
    node = add([region, add(["svmtune"]), WORD(0)])
    access.set_metadata("tbaa", add([node, node, WORD(0)]))
    return access


def _field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    place, kind = struct.fields[name]
    address = builder.gep(value, [WORD(8 * place)], inbounds=True)
    return builder.bitcast(address, context.get_value_type(kind).as_pointer())


@lower_getattr_generic(StructType)
def _get(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    return kept_apart(builder.load(_field(context, builder, struct, value, name)), name)


@lower_setattr_generic(StructType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    struct, given = signature.args
    value = context.cast(builder, arguments[1], given, struct.fields[name][1])
    kept_apart(builder.store(value, _field(context, builder, struct, arguments[0], name)), name)


@intrinsic
def at(typing: Any, pointer: Any, offset: Any) -> Any:
    """The pointer `offset` elements further on."""
    return pointer(pointer, types.int64), lambda _, builder, __, arguments: builder.gep(
        arguments[0], [arguments[1]]
    )


@intrinsic
def found_at(typing: Any, address: Any, like: Any) -> Any:
    """The array or struct at an address. It has the type of `like`."""
    return like(types.int64, like), lambda context, builder, _, arguments: builder.inttoptr(
        arguments[0], context.get_value_type(like)
    )


class _Vectors(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("vectors", types.int64)


@register_model(_Vectors)
class _VectorsModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Vectors) -> None:
        members = [("next", types.EphemeralPointer(types.int64)), ("stop", types.int64)]
        super().__init__(manager, kind, members)


@intrinsic
def vectors(typing: Any, start: Any, stop: Any) -> Any:
    """range(start, stop, WIDTH), without the division by which Numba counts a range."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        state = context.make_helper(builder, _Vectors())
        state.next, state.stop = cgutils.alloca_once_value(builder, arguments[0]), arguments[1]
        return state._getvalue()

    return _Vectors()(types.int64, types.int64), build


@lower_builtin("iternext", _Vectors)
@iternext_impl(RefType.UNTRACKED)
def _next_vector(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    state = context.make_helper(builder, _Vectors(), arguments[0])
    first = builder.load(state.next)
    result.set_valid(builder.icmp_signed("<", first, state.stop))
    result.yield_(first)
    builder.store(builder.add(first, WORD(WIDTH), flags=["nsw"]), state.next)
