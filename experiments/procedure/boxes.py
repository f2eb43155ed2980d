"""The box that a recipe searches, whether a search ended on its edge, and what lies beyond."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmtune.evaluation.kernels import LARGEST_EXPONENT, plain_name
from svmtune.experiments.procedure.recipe import Recipe
from svmtune.experiments.spaces import own_space, read_ranges, space_of_axes
from svmtune.tuners import SearchResult, Space, Tuner
from svmtune.tuners.algorithms.grid import Grid

_EDGE_SHARE = 0.02  # a tuner that samples comes near a bound, but never onto it
_WIDENS_WITHIN = 0.05  # and a smoothed choice stays further from it
_WIDENING = 8  # doublings
_BOUNDLESS = ("log2_C", "log2_gamma", "log2_epsilon")  # axes whose box is only a guess


def make_box(recipe: Recipe, objective: Any, is_baseline: bool = True) -> Space:
    """The kernel's box with the user's ranges in it; if it follows the data, at their distances."""
    if recipe.own_objective is not None:
        return own_space(recipe.space)
    box = space_of_axes(objective.axes, recipe.space, objective.kernel.name)
    box = replace(box, default=objective.default, hints=objective.hints)
    if not recipe.follows_data:
        return box
    if is_baseline:  # no other is worth preparing all rows for
        box = replace(box, default=objective.learner.scikit_learn_default)
    # The kernel sees distances times gamma. Where it has no gamma, C takes that part.
    axis = "log2_gamma" if "log2_gamma" in box.names else "log2_C"
    if plain_name(axis) in map(plain_name, read_ranges(recipe.space)):
        return box
    shift = box.hints["log2_gamma_scale"] + objective.kernel.log2_usual_distance
    ends = np.array([box.low, box.high]) + shift * (np.array(box.names) == axis)
    low, high = ends.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)
    return replace(box, low=low, high=high)


def open_axes(recipe: Recipe, tuner: Tuner, box: Space) -> np.ndarray:
    """A mask of the axes whose ends are a guess of ours, and no range or list of the user's."""
    named = named_parameters(recipe, tuner)
    return np.array([name in _BOUNDLESS and plain_name(name) not in named for name in box.names])


def named_parameters(recipe: Recipe, tuner: Tuner) -> set[str]:
    return {plain_name(name) for name in (*read_ranges(recipe.space), *listed_values(tuner))}


def listed_values(tuner: Tuner) -> dict[str, np.ndarray]:
    return tuner.values if isinstance(tuner, Grid) else {}


def beyond_edges(point: np.ndarray, box: Space, is_open: np.ndarray) -> Space | None:
    """A box around each open edge of `box` that the point is near, or None if there is none."""
    lower, upper = (near & is_open for near in _near(point, box, _WIDENS_WITHIN))
    if not (lower | upper).any():
        return None
    # Mostly outside. The other axes keep their whole range, since a ridge runs aslant.
    outside, inside = np.minimum(box.high - box.low, 2 * _WIDENING) / 2, _WIDENING / 4
    low = np.select([lower, upper], [box.low - outside, box.high - inside], box.low)
    high = np.select([lower, upper], [box.low + inside, box.high + outside], box.high)
    low, high = np.clip([low, high], -LARGEST_EXPONENT, LARGEST_EXPONENT)
    return replace(box, low=low, high=high)


def spanning(box: Space, other: Space) -> Space:
    return replace(box, low=np.minimum(box.low, other.low), high=np.maximum(box.high, other.high))


def edges(result: SearchResult) -> dict[str, str]:
    """The parameters whose chosen value lies at the "lower" or the "upper" end of its range."""
    lower, upper = (near[result.best] for near in _near_bounds(result))
    return {
        plain_name(name): "lower" if lower[axis] else "upper"
        for axis, name in enumerate(result.space.names)
        if lower[axis] or upper[axis]
    }


def edge_matters(result: SearchResult) -> bool:
    """Whether the chosen point is on an edge and no point inside the box scored as well."""
    inside = ~np.logical_or(*_near_bounds(result)).any(axis=1)
    return not (result.scores[inside] >= result.best_score).any()


def _near_bounds(result: SearchResult) -> list[np.ndarray]:
    searched = np.isin(result.space.names, _BOUNDLESS) & (np.ptp(result.points, axis=0) > 0)
    return [searched & near for near in _near(result.points, result.space, _EDGE_SHARE)]


def _near(points: np.ndarray, box: Space, share: float) -> list[np.ndarray]:
    """Which coordinates are near the box's lower end, and which near its upper."""
    return [abs(points - end) <= share * (box.high - box.low) for end in (box.low, box.high)]
