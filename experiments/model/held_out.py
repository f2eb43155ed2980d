"""The predictions of rows by models that never saw them, and their scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import take_rows
from svmtune.evaluation.tasks import Task
from svmtune.experiments.model.intervals import Interval, Jackknife


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The folds' test rows, end to end. Methods take places among them."""

    task: Task
    rows: np.ndarray
    fold: np.ndarray
    values: np.ndarray  # in the form of the task's `truth`
    decisions: np.ndarray  # (rows, pairs of classes), or no columns where none are needed

    @classmethod
    def of(cls, task: Task, tests: Sequence[np.ndarray], parts: Sequence[Predictions]) -> "HeldOut":
        fold = np.repeat(np.arange(len(tests)), list(map(len, tests)))
        values, decisions = (np.concatenate(part, axis=1)[0] for part in zip(*parts, strict=True))
        return cls(task, np.concatenate(tests), fold, values, decisions)

    @property
    def truth(self) -> np.ndarray:
        return self.task.truth[self.rows]

    def predicting(self, values: np.ndarray) -> "HeldOut":
        """The same rows, as a rival that ranks none of them predicts them."""
        return replace(self, values=values, decisions=np.zeros_like(self.decisions))

    def scorer(self, metric: Metric) -> Callable[[np.ndarray], float]:
        """Values are pooled. Decision values are ranked within their own fold's model only."""

        def pooled(at: np.ndarray) -> float:
            rows, decisions = self.rows[at], self.decisions[None, at, : self._pairs(metric)]
            X = take_rows(self.task.problem.X, rows) if metric.uses_rows else None
            predictions = Predictions(self.values[None, at], decisions)
            return float(metric.measure(self.task.truth[rows], predictions, X)[0])

        @cache
        def ranked(places: bytes) -> tuple[float, int]:
            say = self.say(at := np.frombuffer(places, np.intp))
            return pooled(at) if say else 0.0, say

        def by_fold(at: np.ndarray) -> float:
            parts = np.split(at, np.flatnonzero(np.diff(self.fold[at])) + 1)
            scores, says = np.transpose([ranked(part.tobytes()) for part in parts])
            return float(scores @ says / says.sum()) if says.any() else np.nan

        return by_fold if metric.uses_decisions else pooled

    def say(self, at: np.ndarray) -> int:
        """How much a ranking of these rows tells: the rows of their smallest class."""
        strata = self.task.strata
        return int(np.bincount(strata[self.rows[at]], minlength=strata.max() + 1).min())

    def score(self, metric: Metric, at: np.ndarray | None = None) -> float:
        return self.scorer(metric)(np.arange(len(self.rows)) if at is None else at)

    def jackknife(self, at: np.ndarray | slice = slice(None)) -> Jackknife:
        problem, rows = self.task.problem, self.rows[at]
        if problem.groups is not None:
            return Jackknife(problem.groups[rows], self.fold[at])
        if problem.time is not None:
            return Jackknife(problem.time[rows], self.fold[at], in_time=True)
        return Jackknife(rows, self.fold[at])

    def interval(self, metric: Metric, scores: np.ndarray | None = None) -> Interval:
        """With the sign that users know. `scores` are the jackknife's, if they are at hand."""
        jackknife = self.jackknife()
        scores = jackknife.scores(self.scorer(metric)) if scores is None else scores
        evidence = self.task.evidence(metric) * min(len(self.rows) / len(self.task.truth), 1)
        value, *ends = map(metric.shown, jackknife.interval(scores, metric.bounds, evidence))
        return Interval(value, *sorted(ends))

    def _pairs(self, metric: Metric) -> int:
        return self.task.pairs * metric.uses_decisions


def predictions_of(
    svm: AnySVM, task: Task, rows: np.ndarray, decisions: bool, X: object = None
) -> Predictions:
    """Of these rows of the task's problem, or of `X` in their place."""
    X = take_rows(task.problem.X, rows) if X is None else X
    return task.adopt(svm.coding, svm.predictions(X, decisions), rows)
