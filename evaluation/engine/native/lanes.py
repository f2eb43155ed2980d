"""Eight numbers at a time, with NumPy-like operations.

Loops here are often a few dozen elements long, where an auto-vectorised loop spends most of its
time in checks and remainders. Arrays are padded to whole vectors instead, and LLVM maps a vector to
the registers that the processor has. Sums keep one fixed order, so results repeat bit for bit.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils

from svmtune.evaluation.engine.native.lanes_type import (
    LANE,
    LanesType,
    arithmetic,
    choose,
    constant_lanes,
    first_lanes,
    operands,
    spread,
)
from svmtune.evaluation.engine.native.pointers import WORD, intrinsic, kept_apart
from svmtune.evaluation.engine.native.structs import LINE, WIDTH
from svmtune.evaluation.engine.native.target import processor

Lanes: TypeAlias = Any

# Whether a register holds a whole cache line.
HAS_WIDE_REGISTERS = "+avx512f" in processor()[1]
# Whether `permute` is one instruction.
HAS_PERMUTE = "+avx2" in processor()[1]


def _of_lanes_or_scalars(emit: Callable[..., Any]) -> Any:
    def pick(typing: Any, left: Any, right: Any) -> Any:
        if lanes := first_lanes(left, right):
            return lanes(left, right), lambda context, builder, signature, arguments: emit(
                builder, *operands(context, builder, signature.args, arguments, lanes)
            )
        kind = typing.unify_types(types.unliteral(left), types.unliteral(right))
        return kind(kind, kind), lambda _, builder, __, arguments: emit(builder, *arguments)

    return intrinsic(pick)


maximum, minimum = _of_lanes_or_scalars(choose(">")), _of_lanes_or_scalars(choose("<"))


def _call_llvm(builder: Any, name: str, lanes: LanesType, operands: list[Any]) -> Any:
    vector = operands[0].type
    function = cgutils.get_or_insert_function(
        builder.module,
        ir.FunctionType(vector, [vector] * len(operands)),
        f"llvm.{name}.v{lanes.count}f{lanes.element.bitwidth}",
    )
    return builder.call(function, operands)


@intrinsic
def fma(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """left * right + addend, in one instruction where the processor has it."""
    lanes = first_lanes(left, right, addend)
    return lanes(left, right, addend), lambda context, builder, signature, arguments: _call_llvm(
        builder, "fmuladd", lanes, operands(context, builder, signature.args, arguments, lanes)
    )


def _function(name: str) -> Any:
    def apply(typing: Any, lanes: Any) -> Any:
        return lanes(lanes), lambda _, builder, __, given: _call_llvm(builder, name, lanes, given)

    return intrinsic(apply)


absolute, square_root = _function("fabs"), _function("sqrt")


def _vector_address(context: Any, builder: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    kind = context.get_value_type(lanes).as_pointer()
    return builder.bitcast(builder.gep(pointer, [index]), kind)


def _loader(count_of: Callable[[Any], int]) -> Any:
    def load(typing: Any, pointer: Any, index: Any) -> Any:
        lanes = LanesType(pointer.dtype, count_of(pointer.dtype))

        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _vector_address(context, builder, arguments[0], arguments[1], lanes)
            return kept_apart(builder.load(address, align=1), "an array")

        return lanes(pointer, types.int64), build

    return intrinsic(load)


load = _loader(lambda element: WIDTH)
load_line = _loader(lambda element: 512 // element.bitwidth)  # 8 doubles or 16 floats


@intrinsic
def store(typing: Any, pointer: Any, index: Any, value: Any) -> Any:
    lanes = first_lanes(value) or LanesType(pointer.dtype)
    if lanes.element != pointer.dtype:
        return None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _vector_address(context, builder, arguments[0], arguments[1], lanes)
        vector = spread(context, builder, arguments[2], value, lanes)
        kept_apart(builder.store(vector, address, align=1), "an array")

    return types.void(pointer, types.int64, value), build


def _lane_by_lane(context: Any, builder: Any, lanes: Any, value_of: Callable[[Any], Any]) -> Any:
    vector = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    for lane in map(LANE, range(WIDTH)):
        vector = builder.insert_element(vector, value_of(lane), lane)
    return vector


@intrinsic
def gather(typing: Any, pointer: Any, indices: Any, start: Any) -> Any:
    """pointer[indices[start]], pointer[indices[start + 1]], ..."""
    lanes = LanesType(pointer.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def value_of(lane: Any) -> Any:
            index = builder.load(builder.gep(builder.gep(arguments[1], [arguments[2]]), [lane]))
            return builder.load(builder.gep(arguments[0], [index]))

        return _lane_by_lane(context, builder, lanes, value_of)

    return lanes(pointer, indices, types.int64), build


@intrinsic
def permute(typing: Any, lanes: Any, indices: Any) -> Any:
    """lanes[indices[0]], lanes[indices[1]], ..., by the indices' lowest bits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if HAS_PERMUTE:
            kind = ir.FunctionType(arguments[0].type, [argument.type for argument in arguments])
            name = "avx2.permps" if lanes.count == WIDTH else "avx512.permvar.sf.512"
            permps = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.{name}")
            return builder.call(permps, arguments)

        def value_of(lane: Any) -> Any:
            index = builder.and_(builder.extract_element(arguments[1], lane), LANE(WIDTH - 1))
            return builder.extract_element(arguments[0], index)

        return _lane_by_lane(context, builder, lanes, value_of)

    return lanes(lanes, indices), build


@intrinsic
def join(typing: Any, first: Any, second: Any) -> Any:
    """Two vectors as one, which fills a wide register where there are such."""
    return LanesType(first.element, LINE)(
        first, second
    ), lambda _, builder, __, arguments: builder.shuffle_vector(
        *arguments, constant_lanes(range(LINE))
    )


@intrinsic
def _first_alone(typing: Any, first: Any, second: Any) -> Any:
    return first(first, second), lambda _, __, ___, arguments: arguments[0]


# As many of two vectors as fit in one register.
fill_register = join if HAS_WIDE_REGISTERS else _first_alone
REGISTER_VECTORS = 1 + HAS_WIDE_REGISTERS


def _half(start: int) -> Any:
    def take(typing: Any, lanes: Any) -> Any:
        return LanesType(lanes.element)(
            lanes
        ), lambda _, builder, __, arguments: builder.shuffle_vector(
            *arguments * 2, constant_lanes(range(start, start + WIDTH))
        )

    return intrinsic(take)


first_half, second_half = _half(0), _half(WIDTH)


@intrinsic
def repeat(typing: Any, scalar: Any) -> Any:
    lanes = LanesType(types.unliteral(scalar))
    return lanes(scalar), lambda context, builder, _, arguments: spread(
        context, builder, arguments[0], scalar, lanes
    )


@intrinsic
def zeros_like(typing: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


def _counter(count: int) -> Any:
    def numbers(typing: Any) -> Any:
        return LanesType(types.int32, count)(), lambda *_: constant_lanes(range(count))

    return intrinsic(numbers)


lane_numbers, line_numbers = _counter(WIDTH), _counter(LINE)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    lanes = first_lanes(chosen, otherwise) or LanesType(types.unliteral(chosen))

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        options = operands(context, builder, signature.args[1:], arguments[1:], lanes)
        return builder.select(arguments[0], *options)

    return lanes(mask, chosen, otherwise), build


@intrinsic
def select(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A choice between two doubles that is too hard to foresee for a branch."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        options = (builder.bitcast(value, WORD) for value in arguments[1:])
        choice = builder.select(arguments[0], *options)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return builder.bitcast(choice, arguments[1].type)

    return types.float64(types.boolean, types.float64, types.float64), build


def _conversion(table: dict[Any, tuple[Any, str]]) -> Any:
    """Lanes of a type that is not in the table stay as they are."""

    def convert(typing: Any, lanes: Any) -> Any:
        element, instruction = table.get(lanes.element, (lanes.element, "bitcast"))
        result = LanesType(element, lanes.count)
        return result(lanes), lambda context, builder, _, arguments: getattr(builder, instruction)(
            arguments[0], context.get_value_type(result)
        )

    return intrinsic(convert)


widen = _conversion({types.float32: (types.float64, "fpext"), types.int32: (types.int64, "zext")})
narrow = _conversion({types.float64: (types.float32, "fptrunc")})
to_bits = _conversion({types.float32: (types.int32, "bitcast")})
from_bits = _conversion(
    {types.int32: (types.float32, "bitcast"), types.int64: (types.float64, "bitcast")}
)


def _reduction(emit: Callable[..., Any]) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        while (half := vector.type.count // 2) > 0:
            parts = (constant_lanes(range(first, first + half)) for first in (0, half))
            vector = emit(builder, *(builder.shuffle_vector(vector, vector, p) for p in parts))
        return builder.extract_element(vector, LANE(0))

    def reduce(typing: Any, lanes: Any) -> Any:
        return lanes.element(lanes), build

    return intrinsic(reduce)


total = _reduction(arithmetic("fadd", "add"))
largest = _reduction(choose(">"))
smallest = _reduction(choose("<"))


@intrinsic
def true_lanes(typing: Any, mask: Any) -> Any:
    """An integer with one bit for each lane, set where the mask is true."""
    return types.int64(mask), lambda _, builder, __, arguments: builder.zext(
        builder.bitcast(arguments[0], ir.IntType(mask.count)), WORD
    )


def _of_bits(emit: Callable[..., Any]) -> Any:
    def apply(typing: Any, bits: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, given: emit(builder, given[0])

    return intrinsic(apply)


_NEVER_ZERO = ir.IntType(1)(1)
count_true = _of_bits(lambda builder, bits: builder.ctpop(bits))
first_true = _of_bits(lambda builder, bits: builder.cttz(bits, _NEVER_ZERO))
last_true = _of_bits(lambda builder, bits: builder.xor(builder.ctlz(bits, _NEVER_ZERO), WORD(63)))


@intrinsic
def true_places(typing: Any, bits: Any) -> Any:
    """The numbers of the lanes whose bits are set, packed into the first lanes."""
    row = ir.VectorType(ir.IntType(8), WIDTH)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = builder.module.globals.get("true_places")
        if table is None:
            orders = (sorted(range(WIDTH), key=lambda n: ~bits >> n & 1) for bits in range(256))
            data = cgutils.make_bytearray(bytes(lane for order in orders for lane in order))
            table = cgutils.global_constant(builder, "true_places", data, "linkonce_odr")
        places = builder.load(
            builder.gep(builder.bitcast(table, row.as_pointer()), arguments), align=1
        )
        return builder.zext(places, ir.VectorType(LANE, WIDTH))

    return LanesType(types.int32)(types.int64), build
