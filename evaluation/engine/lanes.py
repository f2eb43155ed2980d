"""Sixteen numbers at a time: a Numba type for LLVM's vectors, with NumPy-like operations.

Loops here are often a few dozen elements long, where an auto-vectorised loop spends most of its
time in checks and remainders. Arrays are padded to whole vectors instead, and LLVM maps a vector to
the registers that the processor has. Sums keep one fixed order, so results repeat bit for bit.
A scalar operand is converted to the type of the lanes and repeated.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from svmtune.evaluation.engine.native import intrinsic

WIDTH = 16
Lanes: TypeAlias = Any


class LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, WIDTH))


_INDEX = ir.IntType(32)
_MASK = LanesType(types.boolean)


def _indices(values: Any) -> Any:
    return ir.Constant(ir.VectorType(_INDEX, len(values)), list(values))


def _first_lanes(kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    scalar = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(empty, scalar, _INDEX(0))
    return builder.shuffle_vector(first, empty, _indices([0] * WIDTH))


def _operands(context: Any, builder: Any, kinds: Any, values: Any, wanted: Any) -> list[Any]:
    return [_spread(context, builder, *pair, wanted) for pair in zip(values, kinds, strict=True)]


def _is_real(vector: Any) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def _compare(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, left: Any, right: Any) -> Any:
        return (builder.fcmp_ordered if _is_real(left) else builder.icmp_signed)(
            symbol, left, right
        )

    return emit


def _arithmetic(real: str, integer: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, real if _is_real(left) else integer)(
        left, right
    )


def _choose(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.select(
        _compare(symbol)(builder, left, right), left, right
    )


def _define(operations: Any, emit: Callable[..., Any], result: Any = None) -> None:
    def infer(left: Any, right: Any) -> Any:
        lanes = _first_lanes((left, right))
        return lanes and (result or lanes)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _first_lanes(signature.args)
        return emit(builder, *_operands(context, builder, signature.args, arguments, lanes))

    for operation in operations:
        type_callable(operation)(lambda context: infer)
        lower_builtin(operation, LanesType, LanesType)(lower)
        lower_builtin(operation, LanesType, types.Number)(lower)
        lower_builtin(operation, types.Number, LanesType)(lower)


def maximum(left: Lanes, right: Lanes) -> Lanes:
    raise NotImplementedError("for compiled code only")


def minimum(left: Lanes, right: Lanes) -> Lanes:
    raise NotImplementedError("for compiled code only")


_define([operator.add, operator.iadd], _arithmetic("fadd", "add"))
_define([operator.sub, operator.isub], _arithmetic("fsub", "sub"))
_define([operator.mul, operator.imul], _arithmetic("fmul", "mul"))
_define([operator.truediv], _arithmetic("fdiv", "sdiv"))
_define([operator.and_], _arithmetic("and_", "and_"))
_define([operator.or_], _arithmetic("or_", "or_"))
_define([operator.lshift], _arithmetic("shl", "shl"))
_define([operator.gt], _compare(">"), _MASK)
_define([operator.ge], _compare(">="), _MASK)
_define([operator.lt], _compare("<"), _MASK)
_define([operator.le], _compare("<="), _MASK)
_define([maximum], _choose(">"))
_define([minimum], _choose("<"))


def _vector_address(context: Any, builder: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    kind = context.get_value_type(lanes).as_pointer()
    return builder.bitcast(builder.gep(pointer, [index]), kind)


@intrinsic
def load(typing: Any, pointer: Any, index: Any) -> Any:
    lanes = LanesType(pointer.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _vector_address(context, builder, arguments[0], arguments[1], lanes)
        return builder.load(address, align=1)

    return lanes(pointer, types.int64), build


@intrinsic
def store(typing: Any, pointer: Any, index: Any, value: Any) -> Any:
    lanes = LanesType(pointer.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _vector_address(context, builder, arguments[0], arguments[1], lanes)
        builder.store(_spread(context, builder, arguments[2], value, lanes), address, align=1)

    return types.void(pointer, types.int64, value), build


@intrinsic
def gather(typing: Any, pointer: Any, indices: Any, start: Any) -> Any:
    """pointer[indices[start]], pointer[indices[start + 1]], ..."""
    lanes = LanesType(pointer.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, first = arguments[0], builder.gep(arguments[1], [arguments[2]])
        vector = ir.Constant(context.get_value_type(lanes), ir.Undefined)
        for lane in map(_INDEX, range(WIDTH)):
            index = builder.load(builder.gep(first, [lane]))
            value = builder.load(builder.gep(values, [index]))
            vector = builder.insert_element(vector, value, lane)
        return vector

    return lanes(pointer, indices, types.int64), build


@intrinsic
def repeat(typing: Any, scalar: Any) -> Any:
    lanes = LanesType(types.unliteral(scalar))
    return lanes(scalar), lambda context, builder, _, arguments: _spread(
        context, builder, arguments[0], scalar, lanes
    )


@intrinsic
def lane_numbers(typing: Any) -> Any:
    return LanesType(types.int32)(), lambda *_: _indices(range(WIDTH))


@intrinsic
def fma(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, in one instruction where the processor has it."""
    lanes = _first_lanes((left, right, addend))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(lanes)
        function = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(vector, [vector] * 3),
            f"llvm.fmuladd.v{WIDTH}f{lanes.element.bitwidth}",
        )
        return builder.call(function, _operands(context, builder, signature.args, arguments, lanes))

    return lanes(left, right, addend), build


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    lanes = _first_lanes((chosen, otherwise)) or LanesType(types.unliteral(chosen))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        options = _operands(context, builder, signature.args[1:], arguments[1:], lanes)
        return builder.select(arguments[0], *options)

    return lanes(mask, chosen, otherwise), build


def _conversion(table: dict[Any, tuple[Any, str]]) -> Any:
    def convert(typing: Any, lanes: Any) -> Any:
        element, instruction = table[lanes.element]
        result = LanesType(element)
        return result(lanes), lambda context, builder, _, arguments: getattr(builder, instruction)(
            arguments[0], context.get_value_type(result)
        )

    return intrinsic(convert)


widen = _conversion({types.float32: (types.float64, "fpext"), types.int32: (types.int64, "sext")})
narrow = _conversion({types.float64: (types.float32, "fptrunc")})
to_bits = _conversion({types.float32: (types.int32, "bitcast")})
from_bits = _conversion(
    {types.int32: (types.float32, "bitcast"), types.int64: (types.float64, "bitcast")}
)


def _reduction(emit: Callable[..., Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (half := vector.type.count // 2) > 0:
            parts = (_indices(range(first, first + half)) for first in (0, half))
            vector = emit(builder, *(builder.shuffle_vector(vector, vector, p) for p in parts))
        return builder.extract_element(vector, _INDEX(0))

    def reduce(typing: Any, lanes: Any) -> Any:
        return lanes.element(lanes), build

    return intrinsic(reduce)


total = _reduction(_arithmetic("fadd", "add"))
largest = _reduction(_choose(">"))
smallest = _reduction(_choose("<"))


@intrinsic
def true_lanes(typing: Any, mask: Any) -> Any:
    """An integer with one bit for each lane, set where the mask is true."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.zext(builder.bitcast(arguments[0], ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(mask), build


@intrinsic
def count_true(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


@intrinsic
def first_true(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.cttz(
        arguments[0], ir.IntType(1)(1)
    )


@intrinsic
def last_true(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, arguments: builder.xor(
        builder.ctlz(arguments[0], ir.IntType(1)(1)), ir.IntType(64)(63)
    )
