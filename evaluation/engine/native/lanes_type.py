"""A Numba type for LLVM's vectors, and its operators.

A scalar operand is converted to the type of the lanes and repeated.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from svmtune.evaluation.engine.native.structs import WIDTH


class LanesType(types.Type):
    def __init__(self, element: Any, count: int = WIDTH) -> None:
        self.element, self.count = element, count
        super().__init__(name=f"Lanes({element}x{count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.count))


LANE = ir.IntType(32)


def constant_lanes(values: Any) -> Any:
    return ir.Constant(ir.VectorType(LANE, len(values)), list(values))


def first_lanes(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def spread(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    scalar = context.cast(builder, value, given, wanted.element)
    first = builder.insert_element(empty, scalar, LANE(0))
    return builder.shuffle_vector(first, empty, constant_lanes([0] * wanted.count))


def operands(context: Any, builder: Any, kinds: Any, values: Any, wanted: Any) -> list[Any]:
    return [spread(context, builder, *pair, wanted) for pair in zip(values, kinds, strict=True)]


def _is_real(value: Any) -> bool:
    return not isinstance(getattr(value.type, "element", value.type), ir.IntType)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: (
        builder.fcmp_ordered if _is_real(left) else builder.icmp_signed
    )(symbol, left, right)


def arithmetic(real: str, integer: str) -> Callable[..., Any]:
    return lambda builder, left, right: getattr(builder, real if _is_real(left) else integer)(
        left, right
    )


def choose(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.select(
        _compare(symbol)(builder, left, right), left, right
    )


def _define(operations: Any, emit: Callable[..., Any], gives_mask: bool = False) -> None:
    def infer(left: Any, right: Any) -> Any:
        lanes = first_lanes(left, right)
        return lanes and (LanesType(types.boolean, lanes.count) if gives_mask else lanes)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = first_lanes(*signature.args)
        return emit(builder, *operands(context, builder, signature.args, arguments, lanes))

    for operation in operations:
        type_callable(operation)(lambda context: infer)
        lower_builtin(operation, LanesType, LanesType)(lower)
        lower_builtin(operation, LanesType, types.Number)(lower)
        lower_builtin(operation, types.Number, LanesType)(lower)


_define([operator.add, operator.iadd], arithmetic("fadd", "add"))
_define([operator.sub, operator.isub], arithmetic("fsub", "sub"))
_define([operator.mul, operator.imul], arithmetic("fmul", "mul"))
_define([operator.truediv], arithmetic("fdiv", "sdiv"))
_define([operator.and_], arithmetic("and_", "and_"))
_define([operator.or_], arithmetic("or_", "or_"))
_define([operator.lshift], arithmetic("shl", "shl"))
_define([operator.rshift], arithmetic("lshr", "lshr"))
_define([operator.gt], _compare(">"), gives_mask=True)
_define([operator.ge], _compare(">="), gives_mask=True)
_define([operator.lt], _compare("<"), gives_mask=True)
_define([operator.le], _compare("<="), gives_mask=True)
