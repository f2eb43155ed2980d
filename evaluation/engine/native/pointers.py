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

from svmtune.evaluation.engine.native.structs import LINE, WIDTH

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

    def generic_resolve(self, struct: StructType, name: str) -> Any:  # type: ignore[override]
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
def prefetch(typing: Any, pointer: Any, index: Any) -> Any:
    """Start to bring pointer[index] into the cache. It need not exist."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # read, keep, data
        kind = ir.FunctionType(ir.VoidType(), [address.type] + [cgutils.int32_t] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *options])

    return types.void(pointer, types.int64), build


@intrinsic
def found_at(typing: Any, address: Any, like: Any) -> Any:
    """The array or struct at an address. It has the type of `like`."""
    return like(types.int64, like), lambda context, builder, _, arguments: builder.inttoptr(
        arguments[0], context.get_value_type(like)
    )


class _Steps(types.SimpleIteratorType):
    def __init__(self, step: int) -> None:
        super().__init__(f"steps of {step}", types.int64)
        self.step = step


@register_model(_Steps)
class _StepsModel(models.StructModel):
    def __init__(self, manager: Any, kind: _Steps) -> None:
        members = [("next", types.EphemeralPointer(types.int64)), ("stop", types.int64)]
        super().__init__(manager, kind, members)


def _steps_of(step: int) -> Any:
    """range(start, stop, step), without the division by which Numba counts a range."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        state = context.make_helper(builder, _Steps(step))
        state.next, state.stop = cgutils.alloca_once_value(builder, arguments[0]), arguments[1]
        return state._getvalue()

    def steps(typing: Any, start: Any, stop: Any) -> Any:
        return _Steps(step)(types.int64, types.int64), build

    return intrinsic(steps)


vectors, lines = _steps_of(WIDTH), _steps_of(LINE)


@lower_builtin("iternext", _Steps)
@iternext_impl(RefType.UNTRACKED)
def _next_step(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    state = context.make_helper(builder, signature.args[0], arguments[0])
    first = builder.load(state.next)
    result.set_valid(builder.icmp_signed("<", first, state.stop))
    result.yield_(first)
    builder.store(builder.add(first, WORD(signature.args[0].step), flags=["nsw"]), state.next)
