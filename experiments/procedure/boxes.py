"""The box that a recipe searches, and whether a search ended on its edge."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmtune.evaluation.kernels import LARGEST_EXPONENT, plain_name
from svmtune.experiments.procedure.recipe import Recipe
from svmtune.experiments.spaces import own_space, read_ranges, space_of_axes
from svmtune.tuners import SearchResult, Space

_EDGE_SHARE = 0.02  # a tuner that samples comes near a bound, but never onto it
_BOUNDLESS = ("log2_C", "log2_gamma", "log2_epsilon")  # axes whose box is only a guess


def make_box(recipe: Recipe, objective: Any) -> Space:
    """The kernel's box with the user's ranges in it; if it follows the data, at their distances."""
    if recipe.own_objective is not None:
        return own_space(recipe.space)
    box = space_of_axes(objective.axes, recipe.space, objective.kernel.name)
    box = replace(box, default=objective.default, hints=objective.hints)
    if not recipe.follows_data:
        return box
    box = replace(box, default=objective.learner.scikit_learn_default)
    # The kernel sees distances times gamma. Where it has no gamma, C takes that part.
    axis = "log2_gamma" if "log2_gamma" in box.names else "log2_C"
    if plain_name(axis) in map(plain_name, read_ranges(recipe.space)):
        return box
    shift = box.hints["log2_gamma_scale"] + objective.kernel.log2_usual_distance
    ends = np.array([box.low, box.high]) + shift * (np.array(box.names) == axis)
    low, high = ends.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT)
    return replace(box, low=low, high=high)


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


def _near_bounds(result: SearchResult) -> tuple[np.ndarray, np.ndarray]:
    space, points = result.space, result.points
    margin = _EDGE_SHARE * (space.high - space.low)
    searched = np.isin(space.names, _BOUNDLESS) & (np.ptp(points, axis=0) > 0)
    return searched & (points <= space.low + margin), searched & (points >= space.high - margin)
