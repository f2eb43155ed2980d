"""Search spaces as users write them, and points as users read them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.kernels import LOG2, Axis, find_kernel, plain_name
from svmtune.evaluation.tasks import find_task
from svmtune.tuners import Space

SpaceLike = str | Mapping[str, Any] | Space | None

_EXAMPLE = "C=0.01:1000,gamma=2^-15:2^3"


class Range(NamedTuple):
    low: float
    high: float
    integer: bool = False


def plain_values(names: Sequence[str], points: Any) -> dict[str, Any]:
    """A point, or an (m, d) array of them, as plain values by plain name."""
    columns = np.asarray(points, dtype=float).T
    return {
        plain_name(name): np.exp2(column) if name.startswith(LOG2) else column
        for name, column in zip(names, columns, strict=True)
    }


def make_space(kernel: Any, space: SpaceLike = None, task: str = "classification") -> Space:
    """The box of a kernel and a task, with the ranges in `space` in place of its own."""
    found = find_kernel(kernel)
    return space_of_axes(found.axes + find_task(task).axes, space, found.name)


def space_of_axes(axes: Sequence[Axis], space: SpaceLike, kernel: str) -> Space:
    """`space` is text such as "C=0.01:1000,log2_gamma=-15:3", a mapping or a `Space`."""
    ranges = {axis.name: Range(axis.low, axis.high, axis.integer) for axis in axes}
    for name, (low, high, _) in read_ranges(space).items():
        if LOG2 + name in ranges:
            if low <= 0:
                raise ValueError(
                    f"{name} must be above 0, but its range starts at {low:g}. Give plain values, "
                    f"as in {name}=2^-5:2^15, or exponents, as in {LOG2}{name}=-5:15."
                )
            name, low, high = LOG2 + name, math.log2(low), math.log2(high)
        if name not in ranges:
            raise ValueError(
                f"The {kernel} kernel has no parameter {plain_name(name)!r}. "
                f"Its space has {', '.join(map(plain_name, list(ranges)[:5]))}."
            )
        if ranges[name].integer and (low < 1 or low % 1 or high % 1):
            raise ValueError(f"{name} takes whole numbers from 1 up, not {low:g}:{high:g}.")
        ranges[name] = Range(low, high, ranges[name].integer)
    for axis in axes:
        (low, high, _), (least, most) = ranges[axis.name], axis.limits
        if low < least or high > most:
            kind = "an exponent, " if axis.name.startswith(LOG2) else ""
            raise ValueError(f"{axis.name} is {kind}from {least} to {most}, not {low:g}:{high:g}.")
    return _space_of(ranges)


def own_space(space: SpaceLike) -> Space:
    """The space of a user's objective: exactly the axes that `space` names."""
    if isinstance(space, Space):
        return space
    ranges = read_ranges(space)
    if not ranges:
        raise ValueError("An objective of your own needs a space, such as log2_C=-2:15,k=1:9:int.")
    return _space_of(ranges)


def read_ranges(space: SpaceLike) -> dict[str, Range]:
    """The ranges in `space`, under the names and in the units that the user chose."""
    if space is None:
        return {}
    if isinstance(space, Space):
        axes = zip(space.names, space.low, space.high, space.integer, strict=True)
        return {
            name: Range(float(low), float(high), bool(whole)) for name, low, high, whole in axes
        }
    if isinstance(space, str):
        parts = [part.partition("=") for part in space.split(",") if part.strip()]
        space = {name.strip(): bounds for name, _, bounds in parts}
    if not isinstance(space, Mapping):
        raise ValueError(f"A space is written as {_EXAMPLE}, not as {space!r}.")
    listed = {
        str(name).rpartition("__")[2]: np.ravel(each).tolist() for name, each in space.items()
    }
    if any(len(values) > 2 and values[-1] != "int" for values in listed.values()):
        grid = ", ".join(f"{name}={values}" for name, values in listed.items())
        raise ValueError(
            "A space gives ranges, (low, high), not lists of values. To try listed values, use "
            f'the tuner "grid({grid})".'
        )
    return {name: _read_range(name, bounds) for name, bounds in space.items()}


def space_text(space: Space) -> str:
    """The text from which `own_space` and `make_space` rebuild the same box."""
    return ",".join(
        f"{name}={low:.17g}:{high:.17g}{':int' if integer else ''}"
        for name, (low, high, integer) in read_ranges(space).items()
    )


def _space_of(ranges: Mapping[str, Range]) -> Space:
    low, high, integer = zip(*ranges.values(), strict=True)
    return Space(tuple(ranges), low, high, integer=integer)


def _read_range(name: str, bounds: Any) -> Range:
    parts = bounds.split(":") if isinstance(bounds, str) else list(np.ravel(bounds))
    integer = len(parts) > 1 and str(parts[-1]).strip() == "int"
    try:
        numbers = [_read_number(str(part)) for part in parts[: len(parts) - integer]]
    except (ValueError, OverflowError):
        numbers = []
    if len(numbers) not in (1, 2) or not np.isfinite(numbers).all():
        raise ValueError(f"Cannot read the range of {name!r}. Write a space as {_EXAMPLE}.")
    if numbers[0] > numbers[-1]:
        raise ValueError(f"The range of {name!r} runs downwards. Give the lower bound first.")
    return Range(numbers[0], numbers[-1], integer)


def _read_number(text: str) -> float:
    base, power, exponent = text.replace("**", "^").partition("^")
    return math.pow(float(base), float(exponent)) if power else float(base)
