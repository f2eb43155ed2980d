"""What a metric is, and how it scores many points' predictions at once, fold by fold."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.problem import take_rows

# (true values of some rows, predictions, those rows of X or None) -> a score for each point
Measure = Callable[[np.ndarray, Predictions, Any], np.ndarray]
# (true values, predicted values of each point) -> a score for each point and row
RowScores = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Metric:
    """A way to score predictions. A score is always higher for better ones."""

    name: str
    function: Measure
    is_loss: bool = False  # users see it with the other sign, where lower is better
    bounds: tuple[float, float] = (-math.inf, math.inf)  # of the score
    unit_power: float = 0.0  # 1 if it is in the target's units, 2 in their square
    uses_decisions: bool = False
    uses_rows: bool = False
    row_scores: RowScores | None = None  # if the score is their mean, so that any fold has one

    @classmethod
    def mean_of(cls, name: str, row_scores: RowScores, **fields: Any) -> "Metric":
        return cls(name, _MeanOfRows(row_scores), row_scores=row_scores, **fields)

    @property
    def has_units(self) -> bool:
        return self.unit_power != 0

    def measure(self, truth: np.ndarray, predictions: Predictions, X: Any = None) -> np.ndarray:
        return self.function(truth, predictions, X)

    def shown(self, score: Any) -> Any:
        """A score with the sign that users know."""
        return 0.0 - score if self.is_loss else score


@dataclass(frozen=True)
class _MeanOfRows:
    row_scores: RowScores

    def __call__(self, truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
        return self.row_scores(truth, predictions.values).mean(axis=1)


@dataclass(frozen=True)
class ScoreNoise:
    """Gives the standard error of a score with these bounds, on this many rows."""

    bounds: tuple[float, float]
    rows: float

    def __call__(self, score: float) -> float:
        (low, high), rows = self.bounds, self.rows
        if np.isfinite(high - low):
            share = min(max((score - low) / (high - low), 0), 1)
            return (high - low) * float(np.sqrt((share * (1 - share) + 1 / rows) / rows))
        # What is left to the best score is a mean of errors, whose spread is about their size.
        return abs(high - score) / float(np.sqrt(rows)) if np.isfinite(high) else np.nan


class Scorer:
    """Scores the predictions of fixed folds of rows: those numbered in `alone`, or all pooled."""

    def __init__(
        self,
        metric: Metric,
        truth: np.ndarray,
        X: Any,
        folds: Sequence[np.ndarray],
        alone: Sequence[int] | None,
    ) -> None:
        rows = np.concatenate(folds)
        self._metric, self._truth = metric, truth[rows]
        self._sizes = np.array([len(fold) for fold in folds])
        self._starts = starts = np.cumsum(self._sizes) - self._sizes
        self._alone = list(alone or ())
        spans = [slice(starts[at], starts[at] + self._sizes[at]) for at in self._alone]
        self._parts = [
            (span, take_rows(X, rows[span]) if metric.uses_rows else None)
            for span in spans or [slice(None)]
        ]

    def __call__(self, predictions: Predictions) -> np.ndarray:
        """A (points, folds) array. A fold with no score of its own has that of the whole."""
        if self._metric.row_scores is not None:
            by_row = self._metric.row_scores(self._truth, predictions.values)
            exact = np.int32 if by_row.dtype == bool else float
            return np.add.reduceat(by_row, self._starts, axis=1, dtype=exact) / self._sizes
        measured = np.column_stack(
            [
                self._metric.measure(
                    self._truth[span], Predictions(*(part[:, span] for part in predictions)), X
                )
                for span, X in self._parts
            ]
        )
        scores = np.repeat(measured.mean(axis=1, keepdims=True), len(self._sizes), axis=1)
        scores[:, self._alone] = measured[:, : len(self._alone)]
        return scores
