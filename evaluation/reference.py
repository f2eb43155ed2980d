"""The reference engine: one scikit-learn `SVC` for each point and fold."""

import math
import time
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Fold, HeldOutPredictions, Predictions
from svmtune.evaluation.kernels import Kernel, Setting, make_svc
from svmtune.evaluation.preprocessing import Preprocessor


class ReferenceEngine:
    unconverged = 0

    def __init__(
        self, folds: Sequence[Fold], codes: np.ndarray, preprocessor: Preprocessor, kernel: Kernel
    ) -> None:
        self._folds, self._codes, self._kernel = folds, codes, kernel
        self._tables = [preprocessor.prepare(fold) for fold in folds]
        self._pairs = math.comb(codes.max() + 1, 2)
        self.test_seconds = 0.0

    def order(self, settings: Collection[Setting]) -> list[Setting]:
        return list(settings)

    def run(
        self, settings: Sequence[Setting], test: bool, decisions: bool, deadline: float
    ) -> HeldOutPredictions | None:
        validation, tested = [], []
        for setting in settings:
            for fold, table in zip(self._folds, self._tables, strict=True):
                if time.monotonic() > deadline:
                    return None
                trained, validated = len(fold.train), len(fold.train) + len(fold.validation)
                model = self._fit(setting, table[:trained], fold)
                validation.append(self._predict(model, table[trained:validated], decisions))
                began = time.thread_time()
                tested.append(
                    self._predict(model, table[validated if test else table.shape[0] :], decisions)
                )
                self.test_seconds += time.thread_time() - began
        return HeldOutPredictions(
            _by_point(validation, len(settings)), _by_point(tested, len(settings))
        )

    def _fit(self, setting: Setting, table: Any, fold: Fold) -> Any:
        labels = self._codes[fold.train]
        if (labels == labels[0]).all():
            return int(labels[0])
        point = (math.log2(setting[0]), math.log2(setting[1]), setting[2])
        model = make_svc(self._kernel.name, point[: len(self._kernel.axes)])
        return model.set_params(decision_function_shape="ovo").fit(table, labels, fold.weights)

    def _predict(self, model: Any, table: Any, decisions: bool) -> Predictions:
        values = np.zeros((table.shape[0], self._pairs * decisions))
        if isinstance(model, int) or not len(values):
            return Predictions(np.full(len(values), model if len(values) else 0), values)
        if decisions:
            given = model.decision_function(table)
            given = -given[:, None] if given.ndim == 1 else given
            values[:, : given.shape[1]] = given
        return Predictions(model.predict(table), values)


def _by_point(parts: list[Predictions], points: int) -> Predictions:
    return Predictions(
        *(np.stack(np.split(np.concatenate(part), points)) for part in zip(*parts, strict=True))
    )
