"""Search spaces, weights and sizes as users write them, and points as users read them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.kernels import find_kernel
from svmtune.tuners import Space

LOG2 = "log2_"
SpaceLike = str | Mapping[str, Any] | Space | None

_EXAMPLE = "C=0.01:1000,gamma=2^-15:2^3"


class Range(NamedTuple):
    low: float
    high: float
    integer: bool = False


def plain_name(axis: str) -> str:
    """The name under which users see an axis: `log2_C` is `C`."""
    return axis.removeprefix(LOG2)


def plain_values(names: Sequence[str], points: Any) -> dict[str, Any]:
    """A point, or an (m, d) array of them, as plain values by plain name."""
    columns = np.asarray(points, dtype=float).T
    return {
        plain_name(name): np.exp2(column) if name.startswith(LOG2) else column
        for name, column in zip(names, columns, strict=True)
    }


def make_space(kernel: str, space: SpaceLike = None, objective: Any = None) -> Space:
    """The kernel's search space, with the ranges in `space` in place of its own.

    `space` is text such as "C=0.01:1000,log2_gamma=-15:3", a mapping such as
    {"C": (0.01, 1000)}, or a `Space`. The objective supplies the default point and the hints.
    """
    ranges = {
        axis.name: Range(axis.low, axis.high, axis.integer) for axis in find_kernel(kernel).axes
    }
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
                f"Its space has {', '.join(map(plain_name, ranges))}."
            )
        if ranges[name].integer and (low < 1 or low % 1 or high % 1):
            raise ValueError(f"{name} takes whole numbers from 1 up, not {low:g}:{high:g}.")
        ranges[name] = Range(low, high, ranges[name].integer)
    box = _space_of(ranges)
    for corner in (box.low, box.high):
        find_kernel(kernel).setting(corner.tolist())  # refuses what the engine cannot hold
    return box if objective is None else informed_space(box, objective)


def own_space(space: SpaceLike) -> Space:
    """The space of a user's objective: exactly the axes that `space` names."""
    if isinstance(space, Space):
        return space
    ranges = read_ranges(space)
    if not ranges:
        raise ValueError("An objective of your own needs a space, such as log2_C=-2:15,k=1:9:int.")
    return _space_of(ranges)


def informed_space(space: Space, objective: Any) -> Space:
    """`space` with the default point and the hints of an SVM objective."""
    return replace(space, default=objective.default, hints=objective.hints)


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
    return {name: _read_range(name, bounds) for name, bounds in space.items()}


def space_text(space: Space) -> str:
    """The text from which `own_space` and `make_space` rebuild the same box."""
    return ",".join(
        f"{name}={low:.17g}:{high:.17g}{':int' if integer else ''}"
        for name, (low, high, integer) in read_ranges(space).items()
    )


def parse_class_weight(text: str) -> str | dict[str, float] | None:
    """`balanced`, `none`, or weights by class name from text such as "yes=5,no=1"."""
    if text in ("balanced", "none"):
        return None if text == "none" else text
    parts = [part.rpartition("=") for part in text.split(",")]
    try:
        return {name.strip(): float(weight) for name, _, weight in parts}
    except ValueError:
        raise ValueError(
            f"A class weight is balanced, or weights such as yes=5,no=1, not {text!r}."
        ) from None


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
