"""Regression: epsilon-SVR on a target that each split standardises."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from svmtune.evaluation.engine import interface
from svmtune.evaluation.engine.interface import Fold, Predictions
from svmtune.evaluation.kernels import Axis
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.tasks.task import Coding, Task

# On fewer rows, R² swings with the fold's own spread, and the mean of folds' RMSE nears the MAE.
FEWEST_ROWS_TO_SCORE = 5
LARGEST_TARGET = 1e150
LARGEST_ERROR = 1e27  # tuners cannot tell scores apart below -1e29


@dataclass(frozen=True)
class NumberCoding(Coding):
    step = "svr"
    centre: float
    spread: float

    def decode(self, values: np.ndarray) -> np.ndarray:
        return values * self.spread + self.centre

    def reference_model(self, arguments: dict[str, Any]) -> Any:
        from sklearn.svm import SVR

        # Scaling y, C and epsilon alike scales the solution, and changes nothing else.
        scaled = {name: arguments[name] * self.spread for name in ("C", "epsilon")}
        return SVR(**arguments | scaled, tol=1e-3 * self.spread)

    def decode_sum(self, coefficients: np.ndarray, intercepts: np.ndarray) -> tuple[Any, Any]:
        return coefficients * self.spread, self.decode(intercepts)

    def examples(self, places: np.ndarray) -> np.ndarray:
        return np.array([-4.0, 4.0]) * self.spread


def _r2(truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
    errors = ((predictions.values - truth) ** 2).mean(axis=1)
    return 1 - errors / truth.var() if np.ptp(truth) else np.full(len(errors), np.nan)


def _rmse(truth: np.ndarray, predictions: Predictions, X: Any) -> np.ndarray:
    return -np.sqrt(((predictions.values - truth) ** 2).mean(axis=1))


def _absolute_errors(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    return -np.abs(values - truth)


def _relative_errors(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    return -np.abs(values / truth - 1)


_LOSS: dict[str, Any] = {"is_loss": True, "bounds": (-math.inf, 0.0)}
NUMBER_METRICS = {
    metric.name: metric
    for metric in (
        Metric("r2", _r2, bounds=(-math.inf, 1.0)),
        Metric("rmse", _rmse, unit_power=1, **_LOSS),
        Metric.mean_of("mae", _absolute_errors, unit_power=1, **_LOSS),
        Metric.mean_of("mape", _relative_errors, **_LOSS),
    )
}


class Regression(Task):
    name = "regression"
    coding_type = NumberCoding
    axes = (Axis("log2_epsilon", -8, 0),)
    default_metric = "r2"
    aliases: ClassVar[dict[str, str]] = {
        "r²": "r2",
        "mse": "mean_squared_error",
        "neg_root_mean_squared_error": "rmse",
        "neg_mean_absolute_error": "mae",
        "neg_mean_absolute_percentage_error": "mape",
    }
    machine = interface.Regression()

    def __init__(self, problem: Problem, positive: Any = None, class_weight: Any = None) -> None:
        super().__init__(problem)
        if positive is not None or class_weight is not None:
            raise ValueError("A positive class and class weights need classes. Leave them out.")
        self.truth = _as_numbers(problem.y)
        self.strata = np.zeros(len(self.truth), np.int32)
        self.spread = float(self.truth.std()) or 1.0
        self._offset = np.zeros(len(self.truth)) if problem.offset is None else problem.offset
        self._learnt = self.truth - self._offset

    def metric(self, metric: Any = None) -> Metric:
        found = super().metric(metric)
        if found.row_scores is _relative_errors and (zeros := np.count_nonzero(self.truth == 0)):
            raise ValueError(
                f"MAPE divides by the target, which is 0 in {zeros} of the rows. Use mae or rmse."
            )
        if found.function is _r2 and not np.ptp(self.truth):
            raise ValueError(
                f"The target is constant, at {self.truth[0]:g}, so there is nothing to learn, and "
                "R² is undefined. Choose another target."
            )
        if found.unit_power * math.log10(self.spread) > math.log10(LARGEST_ERROR):
            raise ValueError(
                f"The target's spread is {self.spread:.3g}, which makes {found.name} too large to "
                "search on. Give the target in larger units, or use r2."
            )
        return found

    def coding(self, drawn: np.ndarray) -> NumberCoding:
        values = self._learnt[drawn]
        centre, spread = float(values.mean()), float(values.std())
        is_constant = spread <= 16 * np.finfo(float).eps * abs(centre)
        return NumberCoding(centre, 1.0 if is_constant else spread)

    def engine_model(self, arguments: dict[str, Any]) -> Any:
        return NumberCoding(0.0, 1.0).reference_model(arguments)

    def targets(self, drawn: np.ndarray, rows: np.ndarray) -> np.ndarray:
        coding = self.coding(drawn)
        return (self._learnt[rows] - coding.centre) / coding.spread

    def target_columns(self, drawn: np.ndarray) -> np.ndarray:
        return self.targets(drawn, drawn)[:, None]

    def restorer(
        self, folds: Sequence[Fold], rows: Sequence[np.ndarray]
    ) -> Callable[[Predictions], Predictions]:
        codings, sizes = [self.coding(fold.drawn) for fold in folds], list(map(len, rows))
        spreads = np.repeat([coding.spread for coding in codings], sizes)
        centres = np.repeat([coding.centre for coding in codings], sizes)
        return partial(_rescaled, spreads, centres + self._offset[np.concatenate(rows)])

    def adopt(self, coding: Any, predictions: Predictions, rows: np.ndarray) -> Predictions:
        return _rescaled(coding.spread, coding.centre + self._offset[rows], predictions)

    def labels(self, values: np.ndarray) -> np.ndarray:
        return values

    def can_score(self, rows: np.ndarray) -> bool:
        return len(rows) >= FEWEST_ROWS_TO_SCORE and np.ptp(self.truth[rows]) > 0

    def _named_metric(self, name: str) -> Metric:
        if name in NUMBER_METRICS:
            return NUMBER_METRICS[name]
        from svmtune.evaluation.tasks import scorers

        scorer = scorers.named_scorer(name, list(NUMBER_METRICS))
        metric = scorers.of_numbers(name.removeprefix("neg_"), scorer, self.truth, None)
        return replace(metric, uses_rows=False)

    def _from_scorer(self, name: str, scorer: Any) -> Metric:
        from svmtune.evaluation.tasks import scorers

        return scorers.of_numbers(name, scorer, self.truth, self.problem.X)


def _rescaled(spread: Any, centre: Any, predictions: Predictions) -> Predictions:
    return Predictions(predictions.values * spread + centre, predictions.decisions)


def _as_numbers(y: np.ndarray) -> np.ndarray:
    try:
        numbers = y.astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Regression needs a target of numbers: {error}.") from None
    if not (np.abs(numbers) < LARGEST_TARGET).all():
        raise ValueError(f"The target holds an infinite value, or one beyond {LARGEST_TARGET:g}.")
    return numbers
