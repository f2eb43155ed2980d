"""The objective: the validation score of an SVM as a function of its hyperparameters."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.engine.fast import FastEngine
from svmtune.evaluation.engine.interface import Base, ClassPairs, Formula, Predictions, Transform
from svmtune.evaluation.folds import make_folds
from svmtune.evaluation.kernels import Setting, find_kernel
from svmtune.evaluation.metrics import Scorer, resolve_metric, svc_decisions, too_small_to_rank
from svmtune.evaluation.preprocessing import Preprocessor, as_table
from svmtune.evaluation.reference import ReferenceEngine
from svmtune.evaluation.resampling import make_splits

ENGINES = ("fast", "sklearn")
# Predictions are scored, and dropped, whenever this many bytes of them have gathered.
CHUNK_BYTES = 2**24
# Under a deadline, points are finished in chunks of about this many seconds, so that few are lost.
CHUNK_SECONDS = 0.2


class SVMObjective:
    """Call it with points in search coordinates, (log2 C, log2 gamma) for the RBF kernel.

    One point gives its mean validation score, and an (m, d) array gives m scores. A score is NaN
    where the metric is undefined. `docs/objective.md` describes the arguments.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        resampling: Any = "kf5",
        seed: int = 0,
        engine: str = "fast",
        *,
        kernel: str = "rbf",
        metric: Any = "accuracy",
        preprocess: Any = "standard",
        class_weight: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        positive: Any = None,
        jobs: int = 1,
        memory: int | None = None,
        test: Sequence[Any] | None = None,
        record_test: bool = False,
    ) -> None:
        if engine not in ENGINES:
            raise ValueError(f"Unknown engine {engine!r}. Choose from {', '.join(ENGINES)}.")
        X, y = as_table(X), np.asarray(y)
        self.classes, codes = _code_labels(y, X.shape)
        self.kernel, self._shape = find_kernel(kernel), X.shape
        self.metric = resolve_metric(metric, self.classes, positive)
        self.default = np.array(self.kernel.default(X.shape[1]))
        self.splits = make_splits(resampling, y, groups=groups, seed=seed)
        self._folds = folds = make_folds(
            self.splits, test, codes, self.classes, class_weight, sample_weight
        )
        self._trained_classes = [len(np.unique(codes[fold.train])) for fold in folds]
        classes = len(self.classes)
        if self.metric.uses_decisions and min(self._trained_classes) < classes:
            raise too_small_to_rank(self.metric)
        self._score = Scorer(self.metric, [codes[fold.validation] for fold in folds], classes)
        self._score_test = test and Scorer(
            self.metric, [codes[fold.test] for fold in folds], classes
        )
        self._records_test = record_test and test is not None
        self._preprocessor = Preprocessor(X, y, preprocess)
        self._engine: FastEngine | ReferenceEngine
        if engine == "fast":
            formula = Formula(Base.DOT_PRODUCT, Transform.POWER, self.kernel.coef0)
            if kernel == "rbf":
                formula = Formula(Base.SQUARED_DISTANCE, Transform.DECAY)
            machine = ClassPairs(classes)
            self._engine = FastEngine(folds, self._preprocessor, formula, machine, jobs, memory)
        else:
            self._engine = ReferenceEngine(folds, codes, self._preprocessor, self.kernel)
        held_out = sum(len(fold.validation) + len(fold.test) for fold in folds)
        row_bytes = 4 + 8 * math.comb(classes, 2) * self.metric.uses_decisions
        self._chunk = max(1, CHUNK_BYTES // (held_out * row_bytes))
        self._by_split: dict[Setting, tuple[float, ...]] = {}
        self._test_scores: dict[Setting, float] = {}
        self._test_scoring_seconds = 0.0

    def __call__(self, points: Any) -> Any:
        points = np.asarray(points, dtype=float)
        scores = self._validate(points)
        means = [math.fsum(row) / len(row) for row in scores]
        return means[0] if points.ndim == 1 else np.array(means)

    def split_scores(self, points: Any) -> np.ndarray:
        """An (m, splits) array. Where labels are pooled, every split has the pooled score."""
        return np.array(self._validate(points)).reshape(-1, len(self.splits))

    def until(self, points: Any, deadline: float) -> tuple[np.ndarray, np.ndarray]:
        """The scores that are ready by a `time.monotonic()` deadline, and a mask of those."""
        settings = self._settings(points)
        self._evaluate(settings, self._records_test, deadline)
        finished = np.array([setting in self._by_split for setting in settings], dtype=bool)
        scores = np.full(len(settings), np.nan)
        scores[finished] = self(np.atleast_2d(points)[finished])
        return scores, finished

    def test_scores(self, points: Any) -> np.ndarray:
        """The same models' scores on the `test` rows."""
        if not self._score_test:
            raise ValueError("This objective has no test rows. Pass test= when you make it.")
        settings = self._settings(points)
        self._evaluate(settings, True)
        return np.array([self._test_scores[setting] for setting in settings])

    def predict(self, point: Any, test: bool = False) -> list[np.ndarray]:
        """For each split, the predicted labels of its validation rows, or of its test rows."""
        return [self.classes[part.values] for part in self._predictions(point, test, False)]

    def decision_function(self, point: Any, test: bool = False) -> list[np.ndarray]:
        """For each split, the decision values of `SVC(decision_function_shape="ovo")`."""
        parts = zip(self._predictions(point, test, True), self._trained_classes, strict=True)
        return [svc_decisions(part.decisions, classes) for part, classes in parts]

    @cached_property
    def hints(self) -> Mapping[str, float]:
        """What a tuner may know of the data."""
        rows, features = self._shape
        scale = self._preprocessor.log2_gamma_scale(self._folds[0])
        return MappingProxyType({"rows": rows, "features": features, "log2_gamma_scale": scale})

    @property
    def unconverged(self) -> int:
        """How many fits, one for each point and split, ended short of the tolerance."""
        return self._engine.unconverged

    @property
    def test_seconds(self) -> float:
        """The CPU time that has gone into test rows."""
        return self._engine.test_seconds + self._test_scoring_seconds

    def _settings(self, points: Any) -> list[Setting]:
        points, axes = np.asarray(points, dtype=float), self.kernel.axes
        if points.shape == (0,):
            return []
        if points.ndim not in (1, 2) or points.shape[-1] != len(axes):
            raise ValueError(
                f"A point of the {self.kernel.name} kernel is "
                f"({', '.join(axis.name for axis in axes)}), so the shape {points.shape} is wrong."
            )
        return [self.kernel.setting(point) for point in points.reshape(-1, len(axes)).tolist()]

    def _validate(self, points: Any) -> list[tuple[float, ...]]:
        settings = self._settings(points)
        self._evaluate(settings, self._records_test)
        return [self._by_split[setting] for setting in settings]

    def _evaluate(self, settings: list[Setting], test: bool, deadline: float = math.inf) -> None:
        known = self._test_scores if test else self._by_split
        waiting = self._engine.order(
            [setting for setting in dict.fromkeys(settings) if setting not in known]
        )
        size = self._chunk if deadline == math.inf else 1
        while waiting and (began := time.monotonic()) < deadline:
            chunk, waiting = waiting[:size], waiting[size:]
            outcome = self._engine.run(chunk, test, self.metric.uses_decisions, deadline)
            if outcome is None:
                return
            for setting, scores in zip(
                chunk, self._score(outcome.validation).tolist(), strict=True
            ):
                self._by_split.setdefault(setting, tuple(scores))
            if test and self._score_test:
                scoring_began = time.thread_time()
                scores = self._score_test(outcome.test).mean(axis=1).tolist()
                self._test_scores.update(zip(chunk, scores, strict=True))
                self._test_scoring_seconds += time.thread_time() - scoring_began
            if time.monotonic() - began < CHUNK_SECONDS / 2:
                size = min(2 * size, self._chunk)

    def _predictions(self, point: Any, test: bool, decisions: bool) -> list[Predictions]:
        (setting,) = self._settings(point)
        outcome = self._engine.run([setting], test, decisions, math.inf)
        assert outcome is not None
        sizes = [len(fold.test if test else fold.validation) for fold in self._folds]
        parts = (np.split(part[0], np.cumsum(sizes)[:-1]) for part in outcome[test])
        return [Predictions(*part) for part in zip(*parts, strict=True)]


def _code_labels(y: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    if y.shape != shape[:1]:
        raise ValueError(f"X has {shape[0]} rows, so y needs as many labels, not shape {y.shape}.")
    if not shape[1]:
        raise ValueError("X has no columns.")
    if missing := np.count_nonzero(pd.isna(y)):
        raise ValueError(f"{missing} of the labels are missing. Drop those rows.")
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            "The labels mix text and numbers. Make them all one or the other."
        ) from error
    if len(classes) < 2:
        raise ValueError(f"An SVM needs two classes or more, but y has only {classes.tolist()}.")
    if y.dtype.kind == "f" and (classes % 1).any() and len(classes) > len(y) / 2:
        raise ValueError("y looks like a measurement, not like classes. svmtune classifies.")
    return classes, codes
