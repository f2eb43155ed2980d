"""Grid search, visited coarse to fine so that a search cut short still covers the box."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from svmtune.tuners.space import Space, listed_axes
from svmtune.tuners.tuner import Score, Tuner

_MOST_NODES_TO_ORDER = 200_000
_FIRST_FINE_PASS = 5
_GOLDEN_RATIO = (1 + math.sqrt(5)) / 2


class Grid(Tuner):
    """An even grid that fits the budget, or listed values: grid(C=[1, 10], gamma=[0.01, 0.1]).

    Values are plain, and set their axis's bounds; `log2_C=[...]` lists search coordinates instead.
    Axes without a list share what the budget leaves.
    """

    stops_early = True

    def __init__(self, **values: ArrayLike) -> None:
        self.values = {name: _numbers(name, listed) for name, listed in values.items()}

    def settle_space(self, space: Space) -> Space:
        low, high = space.low.copy(), space.high.copy()
        for axis, ticks in self._listed_ticks(space).items():
            low[axis], high[axis] = ticks[0], ticks[-1]
        return replace(space, low=low, high=high)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        listed = self._listed_ticks(space)
        shape = _fit_shape(space, listed, budget)
        if math.prod(shape) <= max(_MOST_NODES_TO_ORDER, 4 * budget):
            nodes = _coarse_to_fine(shape)[:budget]
        else:
            nodes = _sample_nodes(shape, budget, rng)
        ticks = [
            listed[axis] if axis in listed else _even_ticks(space, axis, count)
            for axis, count in enumerate(shape)
        ]
        score(np.column_stack([values[at] for values, at in zip(ticks, nodes.T, strict=True)]))

    def _listed_ticks(self, space: Space) -> dict[int, np.ndarray]:
        ticks = {}
        for name, values in self.values.items():
            if name in space.names:
                axis, coordinates = space.names.index(name), values
            elif f"log2_{name}" not in space.names:
                axes = listed_axes([each.removeprefix("log2_") for each in space.names])
                raise ValueError(f"The grid lists values for {name}, but the axes are {axes}.")
            elif values[0] <= 0:
                raise ValueError(
                    f"The grid's values of {name} must be above 0, not {values[0]:g}. "
                    f"To list exponents, write log2_{name}=[...]."
                )
            else:
                axis, coordinates = space.names.index(f"log2_{name}"), np.log2(values)
            if axis in ticks:
                raise ValueError(f"The grid lists {space.names[axis]} twice. Keep one list.")
            if space.integer[axis] and (coordinates % 1).any():
                raise ValueError(f"The grid's values of {name} must be whole numbers.")
            ticks[axis] = coordinates
        return ticks


def _numbers(name: str, listed: ArrayLike) -> np.ndarray:
    message = f"{name} must be a list of finite numbers, such as [0.1, 1, 10], not {listed!r}."
    try:
        values = np.unique(np.asarray(listed, dtype=float))
    except (TypeError, ValueError):
        raise ValueError(message) from None
    if not len(values) or not np.isfinite(values).all():
        raise ValueError(message)
    return values


def _fit_shape(space: Space, listed: dict[int, np.ndarray], budget: int) -> list[int]:
    """The smallest balanced grid with at least `budget` nodes, or else all that the axes allow."""
    width = space.high - space.low
    most = np.where(space.integer | (width == 0), width + 1, np.inf)
    # Every axis varies, even if the budget then reaches only part of the grid.
    shape = [int(min(limit, budget, 2)) for limit in most]
    for axis, ticks in listed.items():
        shape[axis] = most[axis] = len(ticks)
    while math.prod(shape) < budget:
        growing = [axis for axis, count in enumerate(shape) if count < most[axis]]
        if not growing:
            break
        shape[min(growing, key=shape.__getitem__)] += 1
    return shape


def _even_ticks(space: Space, axis: int, count: int) -> np.ndarray:
    if count > 2:
        return np.linspace(space.low[axis], space.high[axis], count)
    # One or two ticks are worth more inside the range than at its ends.
    centres = (np.arange(count) + 0.5) / count
    return space.from_unit(centres[:, None])[:, axis]


def _depths(count: int) -> np.ndarray:
    """When each tick is first needed: the middle, then the ends, then by halving the gaps."""
    depths = np.full(count, count)
    for depth in range(count.bit_length() + 1, 0, -1):
        depths[np.rint(np.linspace(0, count - 1, 2**depth + 1)).astype(int)] = depth
    depths[round((count - 1) / 2)] = 0
    return depths


def _coarse_to_fine(shape: list[int]) -> np.ndarray:
    """Every node, as tick numbers: each coarser grid is complete before the next begins."""
    serial = np.arange(math.prod(shape))
    strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
    nodes = serial[:, None] // strides % shape
    depth = np.max([_depths(count)[at] for count, at in zip(shape, nodes.T, strict=True)], axis=0)
    # Multiples of the golden ratio scatter each pass over the box, instead of row by row.
    # Fine passes scatter whole lines along the first axis: an SVM moves along C most cheaply.
    scattered = np.where(depth < _FIRST_FINE_PASS, serial, serial % strides[0])
    return nodes[np.lexsort((scattered * _GOLDEN_RATIO % 1, depth))]


def _sample_nodes(shape: list[int], count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct nodes at random, from a grid far too large for the budget."""
    nodes: dict[bytes, np.ndarray] = {}
    while len(nodes) < count:
        nodes |= {node.tobytes(): node for node in rng.integers(shape, size=(count, len(shape)))}
    return np.array(list(nodes.values())[:count])
