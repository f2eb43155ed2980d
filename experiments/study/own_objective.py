"""A user's function of one point, with what a search asks of an objective."""

import pickle
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from svmtune.evaluation.problem import Problem


class OwnObjective:
    test_seconds = 0.0
    unconverged = 0

    def __init__(
        self, packed: bytes, higher_is_better: bool, problem: Problem, splits: Any, test: Any
    ) -> None:
        self._made_from = packed, higher_is_better, problem
        self._sign = 1.0 if higher_is_better else -1.0
        self._splits, self._test = splits, test
        # Unpickled anew, so that no state passes from one run to the next.
        self._score = pickle.loads(packed)(problem.X, problem.y, splits)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.array([self.measure(point)[0] for point in points])

    def measure(self, point: np.ndarray) -> tuple[float, Mapping[Any, Any]]:
        """The score, with higher as better, and the further figures."""
        match self._score(point.copy()):
            case {"score": score, **figures} | (score, {**figures}):
                return self._sign * float(score), figures
            case dict() | tuple():
                raise ValueError(
                    "An objective gives a number, or a dict with the key 'score' and any further "
                    "figures, such as {'score': 0.9, 'size': 4}."
                )
            case score:
                return self._sign * float(score), {}

    def until(self, points: np.ndarray, deadline: float) -> tuple[np.ndarray, np.ndarray]:
        scores, finished = np.full(len(points), np.nan), np.zeros(len(points), dtype=bool)
        for at, point in enumerate(points):
            if time.monotonic() < deadline:
                scores[at], finished[at] = self.measure(point)[0], True
        return scores, finished

    def on_test_rows(self) -> "OwnObjective":
        splits = [(train, test) for (train, _), test in zip(self._splits, self._test, strict=True)]
        return OwnObjective(*self._made_from, splits, None)
