"""Several objectives as one, so that a search of them all has one budget, clock and history."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from svmtune.evaluation.kernels import LARGEST_EXPONENT
from svmtune.evaluation.objective import SVMObjective
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import Split
from svmtune.experiments.procedure.recipe import Recipe
from svmtune.tuners import Space

CANDIDATE = "candidate"
_MOST_ROWS_SIDE_BY_SIDE = 2000  # of a split; with more, only one objective holds memory


class JointObjective:
    """Candidates, each a recipe and its splits. With several, a point ends in a candidate's number.

    A point has the first candidate's axes. Those that its own candidate lacks hold 0.
    """

    def __init__(
        self, candidates: list[tuple[Recipe, list[Split]]], problem: Problem, **testing: Any
    ) -> None:
        self.candidates, self._problem, self._testing = candidates, problem, testing
        self._made: dict[int, SVMObjective] = {}
        self._is_single = len(candidates) == 1
        first = self.objective(0)
        self.task, self.metric, self.splits = first.task, first.metric, first.splits
        self._names = [axis.name for axis in first.axes]

    def objective(self, number: int) -> SVMObjective:
        """Made on first use, since a candidate may learn from each split."""
        recipe, splits = self.candidates[number]
        is_large = max(len(train) for train, _ in splits) > _MOST_ROWS_SIDE_BY_SIDE
        for other, objective in self._made.items():
            if is_large and other != number:
                objective.release()
        if number not in self._made:
            if recipe.memory is not None and not is_large:
                recipe = replace(recipe, memory=recipe.memory // len(self.candidates))
            self._made[number] = recipe.objective(self._problem, splits, **self._testing)
        return self._made[number]

    def space_around(self, boxes: dict[int, Space] | None = None) -> Space:
        """The least space that holds these boxes of candidates, or one that holds any point."""
        names, axes = list(self._names), self._made[0].axes
        integer = [axis.integer for axis in axes]
        ends = np.array([[-LARGEST_EXPONENT], [LARGEST_EXPONENT]]).repeat(len(axes), axis=1)
        if boxes:
            ends = np.vstack([self.joined(n, [box.low, box.high]) for n, box in boxes.items()])
        low, high = ends.min(axis=0)[: len(axes)].tolist(), ends.max(axis=0)[: len(axes)].tolist()
        default = self.joined(0, boxes[0].default)[0] if boxes else None
        if not self._is_single:
            names, integer = [*names, CANDIDATE], [*integer, True]
            low, high = [*low, 0], [*high, len(self.candidates) - 1]
        return Space(names, low, high, default, integer, boxes[0].hints if boxes else None)

    def joined(self, number: int, points: Any) -> np.ndarray:
        """A candidate's own points as points of the whole."""
        points = np.atleast_2d(points)
        if self._is_single:
            return points
        whole = np.zeros((len(points), len(self._names) + 1))
        whole[:, self._places(number)], whole[:, -1] = points, number
        return whole

    def parted(self, point: Any) -> tuple[int, np.ndarray]:
        """A point's candidate, and the point as that candidate has it."""
        number = 0 if self._is_single else int(point[-1])
        return number, np.asarray(point)[self._places(number)]

    def __call__(self, points: Any) -> np.ndarray:
        return self._gather("__call__", points)

    def split_scores(self, points: Any) -> np.ndarray:
        return self._gather("split_scores", points)

    def test_scores(self, points: Any) -> np.ndarray:
        return self._gather("test_scores", points)

    def selected(self, points: Any) -> Any:
        counts = self._gather("selected", points)
        return counts[0] if np.ndim(points) == 1 else counts

    def until(self, points: Any, deadline: float) -> tuple[np.ndarray, np.ndarray]:
        scores, finished = np.full(len(points), math.nan), np.zeros(len(points), bool)
        for number, places, own in self._by_candidate(points):
            scores[places], finished[places] = self.objective(number).until(own, deadline)
        return scores, finished

    def score_by(self, metric: Any, point: Any, test: bool = False) -> float:
        number, own = self.parted(point)
        return self.objective(number).score_by(metric, own, test)

    def parameters(self, point: Any) -> dict[str, Any]:
        number, own = self.parted(point)
        return {"kernel": self._made[number].kernel.name, **self._made[number].parameters(own)}

    @property
    def unconverged(self) -> int:
        return sum(objective.unconverged for objective in self._made.values())

    @property
    def test_seconds(self) -> float:
        return sum(objective.test_seconds for objective in self._made.values())

    def release(self) -> None:
        for objective in self._made.values():
            objective.release()

    def _places(self, number: int) -> Any:
        axes = self._made[number].axes
        if len(axes) == len(self._names):
            return slice(len(axes))
        return [self._names.index(axis.name) for axis in axes]

    def _by_candidate(self, points: Any) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        points = np.atleast_2d(points)
        numbers = np.zeros(len(points)) if self._is_single else points[:, -1]
        for number in map(int, np.unique(numbers)):
            places = np.flatnonzero(numbers == number)
            yield number, places, points[places][:, self._places(number)]

    def _gather(self, method: str, points: Any) -> np.ndarray:
        places, answers = [], []
        for number, where, own in self._by_candidate(points):
            places.append(where)
            answers.append(getattr(self.objective(number), method)(own))
        return np.concatenate(answers)[np.argsort(np.concatenate(places))]
