"""The objective: the validation score of an SVM as a function of its hyperparameters."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions, Setting
from svmtune.evaluation.held_out import HeldOutRows
from svmtune.evaluation.learner import NO_ROWS, Learner
from svmtune.evaluation.metrics import Metric, ScoreNoise
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import make_splits
from svmtune.evaluation.scores import Scores
from svmtune.evaluation.tasks.classification import svc_decisions


class SVMObjective:
    """Call it with points in search coordinates, (log2 C, log2 gamma) for the RBF kernel.

    One point gives its mean validation score, and an (m, d) array gives m scores. Higher is
    better, and NaN is undefined. `docs/objective.md` describes the arguments.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        resampling: Any = "kf5",
        seed: int = 0,
        engine: str = "fast",
        *,
        task: str = "classification",
        kernel: Any = "rbf",
        metric: Any = None,
        preprocess: Any = "standard",
        features: str | None = None,
        size_penalty: float = 0.0,
        class_weight: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        time: Any = None,
        offset: Any = None,
        positive: Any = None,
        jobs: int = 1,
        memory: int | None = None,
        test: Sequence[Any] | None = None,
        record_test: bool = False,
    ) -> None:
        if not 0 <= size_penalty < 1:
            raise ValueError(f"The size penalty is from 0 to below 1, not {size_penalty!r}.")
        self.learner = learner = Learner(
            Problem(X, y, groups, time, sample_weight, offset),
            task=task,
            kernel=kernel,
            preprocess=preprocess,
            features=features,
            positive=positive,
            class_weight=class_weight,
            engine=engine,
            jobs=jobs,
            memory=memory,
        )
        self.task, self.kernel, problem = learner.task, learner.kernel, learner.problem
        self.classes, self.axes = self.task.classes, learner.coordinates.axes
        self.metric, self.default = self.task.metric(metric), learner.libsvm_default
        self.size_penalty = size_penalty if features else 0.0
        self.splits = make_splits(
            resampling,
            problem.y,
            strata=self.task.strata,
            groups=problem.groups,
            time=problem.time,
            X=problem.X,
            seed=seed,
        )
        if test is not None and len(test) != len(self.splits):
            raise ValueError(f"There are {len(self.splits)} splits, but {len(test)} test arrays.")
        tests = [NO_ROWS] * len(self.splits) if test is None else test
        self._folds = [
            self.task.fold(*split, np.asarray(rows, np.intp))
            for split, rows in zip(self.splits, tests, strict=True)
        ]
        self._scores = Scores(learner, self._folds, self.metric, test is not None)
        self._records_test = record_test and test is not None

    def __call__(self, points: Any) -> Any:
        points = np.asarray(points, dtype=float)
        means = [math.fsum(row) / len(row) for row in self._validate(points)]
        if self.size_penalty:
            means = self._fitness(np.array(means), np.atleast_2d(points)).tolist()
        return means[0] if points.ndim == 1 else np.array(means)

    def split_scores(self, points: Any) -> np.ndarray:
        """The metric, as an (m, splits) array. Where it is pooled, every split has that score."""
        return np.array(self._validate(points)).reshape(-1, len(self.splits))

    def evaluate(self, points: Any, splits: Sequence[int] | None = None) -> np.ndarray:
        """As `split_scores`, with fits on the splits of these numbers alone."""
        if splits is None:
            return self.split_scores(points)
        splits = [int(number) for number in splits]
        if not splits or len(set(splits) & set(range(len(self._folds)))) < len(splits):
            raise ValueError(f"Name distinct splits from 0 to {len(self._folds) - 1}: {splits}.")
        scores = self._scores.on_folds(self._settings(points), splits)
        return np.array(scores).reshape(-1, len(splits))

    def until(self, points: Any, deadline: float) -> tuple[np.ndarray, np.ndarray]:
        """The scores that are ready by a `time.monotonic()` deadline, and a mask of those."""
        settings = self._settings(points)
        self._scores.fill(settings, self._records_test, deadline)
        finished = np.array([setting in self._scores.by_split for setting in settings], dtype=bool)
        scores = np.full(len(settings), np.nan)
        scores[finished] = self(np.atleast_2d(points)[finished])
        return scores, finished

    def test_scores(self, points: Any) -> np.ndarray:
        """The same models' metric on the `test` rows."""
        self._held_out(test=True)
        settings = self._settings(points)
        self._scores.fill(settings, True)
        return np.array([self._scores.on_test_rows[setting] for setting in settings])

    def score_by(self, metric: Any, point: Any, test: bool = False) -> float:
        """One point's mean score by another metric."""
        metric = metric if isinstance(metric, Metric) else self.task.metric(metric)
        predictions = self._predictions(point, test, metric.uses_decisions)
        return float(HeldOutRows(self.task, self._folds, test, metric).score(predictions).mean())

    def predict(self, point: Any, test: bool = False) -> list[np.ndarray]:
        """For each split, the predictions of its validation rows, or of its test rows."""
        parts = self._held_out(test).by_fold(self._predictions(point, test, False))
        return [self.task.labels(part.values) for part in parts]

    def decision_function(self, point: Any, test: bool = False) -> list[np.ndarray]:
        """For each split, the decision values of `SVC(decision_function_shape="ovo")`."""
        if not self.task.pairs:
            raise ValueError("Regression has no decision values. Use predict.")
        parts = self._held_out(test).by_fold(self._predictions(point, test, True))
        return [
            svc_decisions(part.decisions, len(np.unique(fold.targets)))
            for part, fold in zip(parts, self._folds, strict=True)
        ]

    def validation_decisions(self, point: Any) -> np.ndarray:
        """(rows, pairs) for all splits' validation rows, positive for a pair's first class."""
        return self._predictions(point, False, True).decisions[0].copy()

    def parameters(self, point: Any) -> dict[str, Any]:
        """A point's C, gamma and so on, in plain values."""
        return self.learner.coordinates.parameters(point)

    def selected(self, points: Any) -> Any:
        """How many columns each point uses."""
        return np.count_nonzero(self.learner.coordinates.factors(points), axis=-1)

    @cached_property
    def hints(self) -> Mapping[str, Any]:
        """What a tuner may know of the data."""
        rows, features = len(self.task.truth), self.learner.columns
        scale = 0.0 - self.learner.log2_usual_distance(self._folds[0])
        noise = ScoreNoise(self.metric.bounds, self.task.evidence(self.metric))
        return MappingProxyType(
            {"rows": rows, "features": features, "log2_gamma_scale": scale, "standard_error": noise}
        )

    @property
    def unconverged(self) -> int:
        """How many fits, one for each point and split, ended short of the tolerance."""
        return self._scores.unconverged

    @property
    def test_seconds(self) -> float:
        """The CPU time that has gone into test rows."""
        return self._scores.test_seconds

    def release(self) -> None:
        """Give back the memory of distances and solutions. The scores so far are kept."""
        self._scores.release()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "hints"}

    def _settings(self, points: Any) -> list[Setting]:
        return self.learner.coordinates.settings(points)

    def _held_out(self, test: bool) -> HeldOutRows:
        rows = self._scores.test_rows if test else self._scores.validation_rows
        if rows is None:
            raise ValueError("This objective has no test rows. Pass test= when you make it.")
        return rows

    def _fitness(self, scores: np.ndarray, points: np.ndarray) -> np.ndarray:
        selected = self.selected(points)
        # In the metric's own units, so that the target's do not change which subset wins.
        left_out = (1 - selected / self.learner.columns) * self.task.spread**self.metric.unit_power
        fitness = (1 - self.size_penalty) * scores + self.size_penalty * left_out
        return np.where(selected > 0, fitness, scores)

    def _validate(self, points: Any) -> list[tuple[float, ...]]:
        settings = self._settings(points)
        self._scores.fill(settings, self._records_test)
        return [self._scores.by_split[setting] for setting in settings]

    def _predictions(self, point: Any, test: bool, decisions: bool) -> Predictions:
        (setting,) = self._settings(point)
        return self._scores.predictions(setting, test, decisions)
