"""What a task provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from svmtune.evaluation.engine.interface import Fold, Machine, Predictions
from svmtune.evaluation.kernels import Axis
from svmtune.evaluation.metrics import Metric, ScoreNoise, Scorer
from svmtune.evaluation.problem import Problem


class Coding(ABC):
    """How y stands in one fit: a dataclass of plain values, which a fitted model keeps."""

    step: ClassVar[str]  # the name of an exported pipeline's last step

    @abstractmethod
    def decode(self, values: np.ndarray) -> np.ndarray:
        """An engine's predictions in the user's labels or units."""

    @abstractmethod
    def reference_model(self, arguments: dict[str, Any]) -> Any:
        """The unfitted scikit-learn model that learns the user's y as the engine learns its own."""

    @abstractmethod
    def decode_sum(self, coefficients: np.ndarray, intercepts: np.ndarray) -> tuple[Any, Any]:
        """A solution's coefficients and intercepts, as the reference model would have them."""

    @abstractmethod
    def examples(self, places: np.ndarray) -> np.ndarray:
        """The least y that makes the reference model ready for a solution of these classes."""


class Task(ABC):
    """One problem's target. `truth` is y in the form in which metrics take it."""

    name: ClassVar[str]
    coding_type: ClassVar[type[Coding]]
    axes: ClassVar[tuple[Axis, ...]] = ()
    default_metric: ClassVar[str]
    aliases: ClassVar[dict[str, str]]

    truth: np.ndarray
    strata: np.ndarray  # what each fold should hold an equal share of
    machine: Machine
    pairs = 0  # decision values of a row
    classes: np.ndarray | None = None
    positive: Any = None
    class_weight: Any = None  # with the classes spelt as y has them
    spread = 1.0  # the unit of a metric that has units

    def __init__(self, problem: Problem, positive: Any = None, class_weight: Any = None) -> None:
        self.problem, y = problem, problem.y
        if y.ndim != 1 or (problem.X is not None and len(y) != problem.X.shape[0]):
            rows = len(y) if problem.X is None else problem.X.shape[0]
            raise ValueError(f"X has {rows} rows, so y needs as many labels, not shape {y.shape}.")
        if missing := np.count_nonzero(pd.isna(y)):
            raise ValueError(f"{missing} of the labels are missing. Drop those rows.")
        self.weights = checked_weights(problem.weights, len(y), "sample_weight", "row")

    def metric(self, metric: Any = None) -> Metric:
        """A metric by name, or a scikit-learn scorer; by default the task's usual one."""
        if callable(metric):
            return self._from_scorer(getattr(metric, "__name__", repr(metric)), metric)
        name = str(metric or self.default_metric).strip().lower().replace("-", "_")
        name = name.replace(" ", "_")
        return self._named_metric(self.aliases.get(name, name))

    def scorer(
        self, metric: Metric, folds: Sequence[np.ndarray], trained: Sequence[np.ndarray] = ()
    ) -> Scorer:
        """Scores these folds of rows, from models `trained` on those, each alone or pooled.

        They are pooled where one is too small for a score of its own, or is a stretch of time,
        which shows only part of the target's range. Decision values cannot be pooled, so in time
        only the stretches that have every class are ranked.
        """
        in_time, scored = self.problem.time is not None, range(len(folds))
        if metric.uses_decisions:
            parts = (folds, trained) if trained else (folds,)
            ranked = [at for at in scored if all(self.can_score(part[at]) for part in parts)]
            if len(ranked) < (1 if in_time else len(folds)):
                raise self.too_small(metric)
            return Scorer(metric, self.truth, self.problem.X, folds, ranked)
        alone = metric.row_scores or (not in_time and all(map(self.can_score, folds)))
        return Scorer(metric, self.truth, self.problem.X, folds, scored if alone else None)

    def fold(self, drawn: np.ndarray, validation: np.ndarray, test: np.ndarray) -> Fold:
        drawn = drawn[self.weights[drawn] > 0]
        if not len(drawn):
            raise ValueError("Every training row of a split has a weight of zero.")
        train, weights = drawn, self.weights[drawn]
        if np.bincount(drawn).max() > 1:
            train = drawn[np.sort(np.unique(drawn, return_index=True)[1])]
            weights = np.bincount(drawn, weights)[train]
        weights = weights * self._balance(drawn, train)
        return Fold(drawn, train, weights, self.targets(drawn, train), validation, test)

    def standard_error(self, metric: Metric, score: float) -> float:
        """Roughly how far a score on these rows strays by chance. NaN if nothing is known of it."""
        return ScoreNoise(metric.bounds, self.evidence(metric))(score)

    def evidence(self, metric: Metric) -> float:
        """The most rows that a score on all of these can be worth."""
        return len(self.truth)

    def too_small(self, metric: Metric) -> Exception:
        return ValueError(f"Some folds are too small for {metric.name}. Use fewer and larger ones.")

    def _balance(self, drawn: np.ndarray, train: np.ndarray) -> Any:
        return 1.0

    @abstractmethod
    def coding(self, drawn: np.ndarray) -> Coding:
        """That of a fit on these rows."""

    @abstractmethod
    def engine_model(self, arguments: dict[str, Any]) -> Any:
        """The unfitted scikit-learn model that learns from `targets` as an engine does."""

    @abstractmethod
    def targets(self, drawn: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The y of `rows` as an engine takes it, in a fit on `drawn`."""

    @abstractmethod
    def target_columns(self, drawn: np.ndarray) -> np.ndarray:
        """The y of these rows as a matrix of numbers, for least squares to explain."""

    @abstractmethod
    def restorer(
        self, folds: Sequence[Fold], rows: Sequence[np.ndarray]
    ) -> Callable[[Predictions], Predictions]:
        """Turns an engine's predictions of each fold's `rows` into the form of `truth`."""

    @abstractmethod
    def adopt(self, coding: Any, predictions: Predictions, rows: np.ndarray) -> Predictions:
        """A fitted model's predictions of `rows`, in the form of `truth`."""

    @abstractmethod
    def labels(self, values: np.ndarray) -> np.ndarray:
        """Values in the form of `truth`, as the user has them."""

    @abstractmethod
    def can_score(self, rows: np.ndarray) -> bool:
        """Whether any metric has a meaning on these rows alone."""

    @abstractmethod
    def _named_metric(self, name: str) -> Metric: ...

    @abstractmethod
    def _from_scorer(self, name: str, scorer: Any) -> Metric: ...


def checked_weights(weights: Any, count: int, name: str, unit: str) -> np.ndarray:
    if weights is None:
        return np.ones(count)
    values = np.asarray(weights, dtype=float)
    if values.shape != (count,) or not np.isfinite(values).all() or (values < 0).any():
        raise ValueError(f"{name} needs one finite weight of zero or more for each {unit}.")
    return values
