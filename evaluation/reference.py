"""The reference engine: one scikit-learn `SVC` or `SVR` for each point and fold."""

import time
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.interface import (
    Base,
    Fold,
    FoldRows,
    HeldOutPredictions,
    Predictions,
    Setting,
    Solution,
)
from svmtune.evaluation.kernels import Kernel, dense, plain_name
from svmtune.evaluation.preprocessing.preparation import scale_columns
from svmtune.evaluation.tasks import Task


class ReferenceEngine:
    unconverged = 0

    def __init__(self, folds: Sequence[Fold], rows: FoldRows, kernel: Kernel, task: Task) -> None:
        self._folds, self._rows, self._kernel, self._task = folds, rows, kernel, task
        self._tables = [_for_libsvm(rows.prepare(fold), kernel) for fold in folds]
        self._origins: dict[int, np.ndarray] = {}
        self.test_seconds = 0.0

    def order(self, settings: Collection[Setting]) -> list[Setting]:
        return list(settings)

    def run(
        self,
        settings: Sequence[Setting],
        test: bool,
        decisions: bool,
        deadline: float,
        folds: Sequence[int] | None = None,
    ) -> HeldOutPredictions | None:
        validation, tested = [], []
        for setting in settings:
            for number in range(len(self._folds)) if folds is None else folds:
                if time.monotonic() > deadline:
                    return None
                fold, (model, table) = self._folds[number], self._fit(setting, number)
                trained, validated = len(fold.train), len(fold.train) + len(fold.validation)
                validation.append(self._predict(model, fold, table[trained:validated], decisions))
                began = time.thread_time()
                test_rows = table[validated if test else table.shape[0] :]
                tested.append(self._predict(model, fold, test_rows, decisions))
                self.test_seconds += time.thread_time() - began
        return HeldOutPredictions(
            *(_by_point(part, len(settings)) for part in (validation, tested))
        )

    def solve(self, setting: Setting, deadline: float) -> Solution:
        model, _ = self._fit(setting, 0)
        if model is None:
            raise ValueError("The training rows all have the same target, so there is no model.")
        classes = getattr(model, "classes_", np.empty(0, int))
        sign = -1 if len(classes) == 2 else 1
        coefficients, intercepts = sign * dense(model.dual_coef_), sign * model.intercept_
        sizes = model.n_support_[: len(classes)]
        return Solution(model.support_, coefficients, intercepts, classes, sizes, True)

    def _fit(self, setting: Setting, number: int) -> tuple[Any, Any]:
        """The model, or None where there is one target to learn; and the fold's rows."""
        fold, table = self._folds[number], self._tables[number]
        if setting.column_factors is not None:
            if number not in self._origins:
                self._origins[number] = self._rows.origins(fold)
            table = scale_columns(
                table, np.frombuffer(setting.column_factors)[self._origins[number]]
            )
            table = _for_libsvm(table, self._kernel)
        if not np.ptp(fold.targets):
            return None, table
        names = (plain_name(axis.name) for axis in self._kernel.axes + self._task.axes)
        arguments = self._kernel.arguments({name: getattr(setting, name) for name in names})
        if self._kernel.formula.base is Base.GIVEN:
            arguments["kernel"] = "precomputed"
        model = self._task.engine_model(arguments)
        return model.fit(table[: len(fold.train)], fold.targets, fold.weights), table

    def _predict(self, model: Any, fold: Fold, table: Any, decisions: bool) -> Predictions:
        values = np.zeros((table.shape[0], self._task.pairs * decisions))
        if model is None or not len(values):
            return Predictions(np.full(len(values), fold.targets[0]), values)
        if values.size:
            given = model.decision_function(table)
            given = -given[:, None] if given.ndim == 1 else given
            values[:, : given.shape[1]] = given
        return Predictions(model.predict(table), values)


def _for_libsvm(table: Any, kernel: Kernel) -> Any:
    if kernel.exports_dense or not sparse.issparse(table):
        return dense(table)
    # Built anew, a matrix gets the 32-bit indices that libsvm needs.
    return sparse.csr_matrix((table.data, table.indices, table.indptr), table.shape)


def _by_point(parts: list[Predictions], points: int) -> Predictions:
    return Predictions(
        *(np.stack(np.split(np.concatenate(part), points)) for part in zip(*parts, strict=True))
    )
