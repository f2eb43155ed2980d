"""The search of `tune` and the estimators: its time, and what they read from its result."""

import math
import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from svmtune.evaluation import compile_engine
from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import Split, derive_seed
from svmtune.experiments.memory import parse_memory
from svmtune.experiments.model.calibration import Calibration
from svmtune.experiments.procedure import TUNE, Choice, Found, Recipe, fit, search
from svmtune.experiments.procedure.boxes import edge_matters, edges, make_box
from svmtune.tuners import SearchResult

_SEARCH_SHARE = 0.6  # of the time that is left; the fits need the rest
_LEAST_SECONDS = 0.05
_SMALLEST_SAMPLE, _GROWTH = 300, 3
_UNTUNED = "There was no time to score a single point, so the model is untuned. Allow more time."


@dataclass(frozen=True, eq=False)
class Tuned(Found):
    """What a search found and, if probabilities were asked for, their calibration."""

    calibration: Calibration | None = None
    shifts: np.ndarray | None = None
    untuned: Choice | None = None  # where the search had other weights than were asked for

    @property
    def default(self) -> Choice:
        return self.untuned or super().default

    def finished(self, svm: AnySVM) -> AnySVM:
        """A fit of the choice, whose labels follow the probabilities."""
        return svm if self.shifts is None else svm.shifted(self.shifts)

    @property
    def metric(self) -> Metric:
        return self.objective.metric

    @cached_property
    def by_split(self) -> np.ndarray:
        if _UNTUNED in self.notes:
            return np.full((1, len(self.objective.splits)), np.nan)
        return self.split_scores()

    @property
    def scores(self) -> np.ndarray:
        """The metric of every evaluation, which a size penalty does not touch."""
        return self.by_split.mean(axis=1)

    @property
    def validation(self) -> float:
        """That of the choice, with the sign that users know."""
        return float(self.metric.shown(self.scores[self.result.best]))

    @property
    def history(self) -> list[dict[str, Any]]:
        return list(map(self.params_at, range(self.result.evaluations)))

    @property
    def on_edge(self) -> str:
        """A sentence, if the choice lies on an edge and no point inside scored as well."""
        ends = edges(self.chosen).items() if edge_matters(self.chosen) else ()
        places = " and ".join(f"{name} at the {end} end of its range" for name, end in ends)
        advice = "A wider space may hold a better one."
        return places and f"The chosen point lies on an edge of the space, with {places}. {advice}"


def search_until(recipe: Recipe, problem: Problem, deadline: float, **searching: Any) -> Tuned:
    """Search, leaving time for a fit before the `time.monotonic()` deadline."""
    if deadline < math.inf:
        seconds = max(_SEARCH_SHARE * (deadline - time.monotonic()), _LEAST_SECONDS)
        recipe = replace(recipe, time_limit=seconds)
    try:
        found = search(recipe, problem, **searching)
    except TimeoutError:
        sample = _sample(recipe, problem, _GROWTH**-2)
        if sample is None or not isinstance(recipe.resampling, str | int | None):
            return _untuned(recipe, problem)
        return search_until(recipe, sample, deadline, **searching)
    found.release()
    return Tuned(**vars(found))


def fit_until(choice: Choice, problem: Problem, deadline: float) -> AnySVM:
    """A fit that is cut short can be useless, so under a deadline samples are fitted first.

    If the rows are too many for the time, the result is the largest sample's.
    """
    sample = None if deadline == math.inf else _sample(choice.recipe, problem, 1 / _GROWTH)
    if sample is None:
        return fit(choice, problem, deadline)
    smaller = fit_until(choice, sample, deadline)
    if time.monotonic() >= deadline:
        return smaller
    svm = fit(choice, problem, deadline)
    return svm if svm.converged or time.monotonic() < deadline else smaller


def _untuned(recipe: Recipe, problem: Problem) -> Tuned:
    """The default setting, unscored, where there was no time for a single evaluation."""
    splits = recipe.splits(problem, recipe.inner_procedure(problem), recipe.seed)
    box = make_box(recipe, objective := recipe.objective(problem, splits))
    points, one = np.clip([box.default], box.low, box.high), np.ones(1, int)
    result = SearchResult(points, np.array([np.nan]), 0, 0, True, one - 1, one, box)
    return Tuned(recipe, objective, result, notes=(_UNTUNED,))


def _sample(recipe: Recipe, problem: Problem, share: float) -> Problem | None:
    """This share of every stratum, unless the rows are too few to leave out half of them."""
    share = max(share, _SMALLEST_SAMPLE / len(problem.y))
    strata = pd.Series(recipe.task_of(problem).strata).sample(frac=1, random_state=0)
    kept = strata.groupby(strata).cumcount() < np.maximum(share * np.bincount(strata)[strata], 5)
    return problem.take(np.flatnonzero(kept.sort_index())) if kept.mean() <= 0.5 else None


def make_recipe(jobs: int | None, memory: str | int | None, **fields: Any) -> Recipe:
    """From threads and memory as users give them."""
    if fields["size_penalty"] and not fields["features"]:
        raise ValueError(
            "A size penalty needs --features mask or weights. Add one, or leave it out."
        )
    limit = None if memory is None else parse_memory(memory)
    return replace(TUNE, jobs=effective_n_jobs(jobs), memory=limit, **fields)


def deadline_of(limit: float | None, taken: float = 0.0) -> float:
    """For `limit` seconds, of which other work has `taken` some.

    Compiling on the first use does not count. Nor does a slow start leave no time at all.
    """
    if limit is None:
        return math.inf
    if not limit > 0:
        raise ValueError(f"The time limit must be above 0 seconds, not {limit!r}.")
    compile_engine()
    return time.monotonic() + max(limit - taken, limit / 4)


def part_of(deadline: float, share: float) -> float:
    """The deadline of a step that may take this share of the time that is left."""
    now = time.monotonic()
    return now + share * (deadline - now)


def refitting_splits(recipe: Recipe, problem: Problem) -> list[Split]:
    """Folds on which to fit a choice again. A user's procedure may validate on training rows."""
    folds = min(5 if len(problem.y) <= 1000 else 3, problem.units)
    splits = recipe.splits(problem, folds, derive_seed(recipe.seed, "refit"))
    strata = recipe.task_of(problem).strata
    return [split for split in splits if np.ptp(strata[split[0]]) or not np.ptp(strata)]
