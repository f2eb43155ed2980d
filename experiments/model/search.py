"""One search for an SVM's hyperparameters, with defaults that follow the data."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy.stats import rankdata
from sklearn.pipeline import Pipeline

from svmtune.evaluation import SVMObjective, compile_engine, make_preprocessor, make_svc
from svmtune.evaluation.kernels import LARGEST_EXPONENT
from svmtune.evaluation.problem import take_rows
from svmtune.evaluation.resampling import derive_seed
from svmtune.experiments.memory import parse_memory
from svmtune.experiments.model.interruptible import interruptibly
from svmtune.experiments.model.margins import fit_slope
from svmtune.experiments.spaces import (
    SpaceLike,
    informed_space,
    make_space,
    plain_name,
    read_ranges,
)
from svmtune.tuners import SearchResult, Space, make_tuner, run_search, tuner_identity
from svmtune.tuners.algorithms.grid import Grid

_BUDGET = 50
# The kernels' own boxes suit about 16 standardised columns, whose squared distances are near 2^5.
_USUAL_GAMMA_SCALE = -5.0
_EDGE_SHARE = 0.02  # a tuner that samples comes near a bound, but never onto it


@dataclass(frozen=True)
class Rows:
    """Training data."""

    X: Any
    y: np.ndarray
    groups: np.ndarray | None = None
    sample_weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Rows":
        X = take_rows(self.X, rows)
        groups, weights = (
            None if values is None else values[rows] for values in (self.groups, self.sample_weight)
        )
        return Rows(X, self.y[rows], groups, weights)

    def units(self, rows: np.ndarray | slice = slice(None)) -> int:
        """How many parts these rows can be split into."""
        return len(self.y[rows] if self.groups is None else pd.unique(self.groups[rows].ravel()))


@dataclass(frozen=True)
class Recipe:
    """Everything that a search depends on, but the data."""

    tuner: Any
    budget: int
    space: SpaceLike
    kernel: str
    resampling: Any
    metric: Any
    positive: Any
    class_weight: Any
    preprocess: Any
    time_limit: float | None
    jobs: int | None
    memory: str | int | None
    seed: int

    def objective(self, data: Rows) -> SVMObjective:
        resampling = self.resampling
        if resampling is None:
            resampling = default_resampling(len(data.y), data.units())
        return SVMObjective(
            data.X,
            data.y,
            resampling,
            self.seed,
            kernel=self.kernel,
            metric=self.metric,
            preprocess=self.preprocess,
            class_weight=self.class_weight,
            sample_weight=data.sample_weight,
            groups=data.groups,
            positive=self.positive,
            jobs=effective_n_jobs(self.jobs),
            memory=None if self.memory is None else parse_memory(self.memory),
        )

    def for_classes(self, y: np.ndarray) -> "Recipe":
        """Without the weights of classes that a part of the rows lacks."""
        if not isinstance(self.class_weight, Mapping):
            return self
        present = set(y.tolist())
        weights = {label: value for label, value in self.class_weight.items() if label in present}
        return replace(self, class_weight=weights)


def default_budget(tuner: Any) -> int:
    """50 evaluations, or the whole of a listed grid, which nobody expects to be cut short."""
    tuner = make_tuner(tuner)
    listed = tuner.values.values() if isinstance(tuner, Grid) else ()
    return max(_BUDGET, math.prod(map(len, listed)))


def default_resampling(rows: int, units: int) -> str:
    """Wainer and Cawley's advice: 2 folds above 1000 rows, else 3."""
    return "kf2" if rows > 1000 or units < 3 else "kf3"


def default_space(kernel: str, space: SpaceLike, objective: SVMObjective) -> Space:
    """The kernel's box, moved to the data's own distances unless `space` fixes that axis."""
    box = informed_space(make_space(kernel, space), objective)
    # The kernel sees distances times gamma. A linear one has no gamma, and C takes its part.
    axis = "log2_gamma" if "log2_gamma" in box.names else "log2_C"
    if plain_name(axis) in map(plain_name, read_ranges(space)):
        return box
    shift = (np.array(box.names) == axis) * (box.hints["log2_gamma_scale"] - _USUAL_GAMMA_SCALE)
    low, high = np.clip([box.low + shift, box.high + shift], -LARGEST_EXPONENT, LARGEST_EXPONENT)
    return replace(box, low=low, high=high)


def search(
    recipe: Recipe, data: Rows, on_progress: Callable[[int], object] | None = None
) -> tuple[SVMObjective, SearchResult]:
    tuner = make_tuner(copy.deepcopy(recipe.tuner))  # a tuner may keep state on itself
    objective = recipe.objective(data)
    if recipe.time_limit is not None:
        compile_engine()
    result = run_search(
        tuner,
        objective,
        default_space(recipe.kernel, recipe.space, objective),
        recipe.budget,
        np.random.default_rng(derive_seed(recipe.seed, tuner_identity(tuner))),
        time_limit=recipe.time_limit,
        on_progress=on_progress,
    )
    return objective, result


def refit(recipe: Recipe, data: Rows, point: np.ndarray) -> Pipeline:
    """A plain scikit-learn pipeline, fitted at `point` on all rows."""
    # SVC can return wrong labels when a whole class has no weight, so such rows go first.
    counts = _row_weights(recipe, data) > 0
    if not counts.all():
        data = data.take(np.flatnonzero(counts))
    svc = make_svc(recipe.kernel, point.tolist(), recipe.for_classes(data.y).class_weight)
    pipeline = Pipeline(
        [("preprocess", make_preprocessor(data.X, recipe.preprocess)), ("svc", svc)]
    )
    interruptibly(svc.fit, pipeline[0].fit_transform(data.X, data.y), data.y, data.sample_weight)
    return pipeline


def calibrate(recipe: Recipe, data: Rows, point: np.ndarray, objective: SVMObjective) -> float:
    """The slope that turns margins into probabilities, fitted on held-out decision values."""
    if recipe.resampling is not None:  # the user's procedure may validate on its training rows
        objective = replace(recipe, resampling=None, metric="accuracy").objective(data)
    weights = _row_weights(recipe, data)
    folds = []
    for (train, held), values in zip(
        objective.splits, objective.decision_function(point), strict=True
    ):
        classes = np.unique(data.y[train[weights[train] > 0]])
        known = np.isin(data.y[held], classes)
        if len(classes) > 1 and known.any():
            rows = held[known]
            folds.append((values[known], np.searchsorted(classes, data.y[rows]), weights[rows]))
    return fit_slope(folds)


def results_table(objective: SVMObjective, result: SearchResult) -> dict[str, Any]:
    """Every evaluation, in the form of `GridSearchCV.cv_results_`."""
    params = [objective.kernel.parameters(point) for point in result.points.tolist()]
    by_split = objective.split_scores(result.points)
    losses = np.nan_to_num(-result.scores, nan=np.inf)
    return {
        **{f"param_{name}": np.array([each[name] for each in params]) for name in params[0]},
        "params": params,
        **{f"split{number}_test_score": scores for number, scores in enumerate(by_split.T)},
        "mean_test_score": result.scores,
        "std_test_score": by_split.std(axis=1),
        "rank_test_score": rankdata(losses, method="min").astype(np.int32),
    }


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


def describe_edges(found: Mapping[str, str]) -> str:
    places = " and ".join(f"{name} at the {end} end of its range" for name, end in found.items())
    return f"The chosen point lies on an edge of the space, with {places}."


def _near_bounds(result: SearchResult) -> tuple[np.ndarray, np.ndarray]:
    space, points = result.space, result.points
    margin = _EDGE_SHARE * (space.high - space.low)
    searched = ~space.integer & (np.ptp(points, axis=0) > 0)
    return searched & (points <= space.low + margin), searched & (points >= space.high - margin)


def _row_weights(recipe: Recipe, data: Rows) -> np.ndarray:
    weights = np.ones(len(data.y)) if data.sample_weight is None else data.sample_weight
    if recipe.class_weight is None:
        return weights
    classes, codes, counts = np.unique(data.y, return_inverse=True, return_counts=True)
    if recipe.class_weight == "balanced":
        return weights / counts[codes]
    return weights * np.array([recipe.class_weight.get(c, 1.0) for c in classes.tolist()])[codes]
