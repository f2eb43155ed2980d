"""The box that a tuner searches."""

import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, init=False, eq=False)
class Space:
    """A box in search coordinates, such as (log2 C, log2 gamma). It cannot be changed.

    `default` is the setting one would use without tuning: the centre unless given. It may lie
    outside a narrow box. `integer` marks the axes that `score` rounds. `hints` holds facts about
    the problem that use no label and no test row.
    """

    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    default: np.ndarray
    integer: np.ndarray
    hints: Mapping[str, Any]

    def __init__(
        self,
        names: Sequence[str],
        low: ArrayLike,
        high: ArrayLike,
        default: ArrayLike | None = None,
        integer: ArrayLike | None = None,
        hints: Mapping[str, Any] | None = None,
    ) -> None:
        names = (names,) if isinstance(names, str) else tuple(names)
        if not names or len(set(names)) < len(names):
            raise ValueError(f"A space needs at least one axis, each with its own name: {names}.")
        low, high = _per_axis("low", low, names), _per_axis("high", high, names)
        mask = _per_axis("integer", np.zeros(len(names)) if integer is None else integer, names)
        if not np.isin(mask, (0, 1)).all():
            raise ValueError(f"integer must hold True or False for each axis, not {integer!r}.")
        whole = mask.astype(bool)
        for at in np.flatnonzero((low > high) | (whole & (low % 1 + high % 1 > 0))):
            name, start, end = names[at], low[at], high[at]
            if start > end:
                raise ValueError(f"Axis {name} runs from {start:g} down to {end:g}: swap the two.")
            raise ValueError(f"Integer axis {name} needs whole bounds, not {start:g} and {end:g}.")
        point = (low + high) / 2 if default is None else _per_axis("default", default, names)
        point = np.where(whole, np.rint(point), point)
        for array in (low, high, point, whole):
            array.flags.writeable = False
        vars(self).update(
            names=names,
            low=low,
            high=high,
            default=point,
            integer=whole,
            hints=MappingProxyType(dict(hints or {})),
        )

    @property
    def dimensions(self) -> int:
        return len(self.names)

    def from_unit(self, unit: ArrayLike) -> np.ndarray:
        """Map points of the unit cube into the box.

        Every value of an integer axis gets an equal share; rounding alone would halve the ends'.
        """
        steps = np.asarray(unit) * (self.high - self.low + self.integer)
        if self.integer.any():
            steps = np.where(self.integer, np.floor(steps), steps)
        return np.minimum(self.low + steps, self.high)

    def to_unit(self, points: ArrayLike) -> np.ndarray:
        """The inverse of `from_unit`. A point outside the box lands on its surface."""
        width = self.high - self.low + self.integer
        inside = np.clip(np.asarray(points), self.low, self.high)
        return (inside - self.low + self.integer / 2) / np.where(width > 0, width, 1)

    def _arguments(self) -> tuple[Any, ...]:
        arrays = (self.low, self.high, self.default, self.integer)
        return (self.names, *(array.tolist() for array in arrays), dict(self.hints))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash(self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        # A mapping proxy cannot be pickled, and unpickled arrays would be writable.
        return Space, self._arguments()


def listed_axes(names: Sequence[str]) -> str:
    """Names for a message. A search over columns has thousands."""
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def _per_axis(field: str, values: ArrayLike, names: tuple[str, ...]) -> np.ndarray:
    with suppress(TypeError, ValueError):
        array = np.array(values, dtype=float, ndmin=1)
        if array.shape == (len(names),) and np.isfinite(array).all():
            return array
    raise ValueError(
        f"{field} needs one finite value for each of the axes {listed_axes(names)}, "
        f"not {reprlib.repr(values)}."
    )
