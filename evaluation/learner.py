"""All that a fit depends on but its point and its rows. Scoring and the final fit share it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation import distances
from svmtune.evaluation.engine.interface import Base, Engine, Fold
from svmtune.evaluation.fitted import FittedSVM
from svmtune.evaluation.kernels import LARGEST_EXPONENT, Kernel, find_kernel
from svmtune.evaluation.points import Coordinates
from svmtune.evaluation.preprocessing import as_table, read_steps
from svmtune.evaluation.preprocessing.sources import make_source
from svmtune.evaluation.problem import KernelMatrix, Problem
from svmtune.evaluation.tasks import find_task

ENGINES = ("fast", "sklearn")
NO_ROWS = np.empty(0, np.intp)


def as_problem(problem: Problem, kernel: Any = "rbf", preprocess: Any = "standard") -> Problem:
    """With its parts as arrays and tables, so that rows can be taken from it."""
    if kernel == "precomputed" or (isinstance(kernel, Kernel) and kernel.is_precomputed):
        X = KernelMatrix.of(problem.X)
    else:
        X = as_table(problem.X, for_transformer=hasattr(preprocess, "transform"))
    if X.shape[1:] == (0,):
        raise ValueError("X has no columns.")
    arrays = {name: part for name, part in vars(problem).items() if part is not None}
    return replace(
        problem, **{name: np.asarray(part) for name, part in arrays.items() if name != "X"}, X=X
    )


class Learner:
    def __init__(
        self,
        problem: Problem,
        *,
        task: str = "classification",
        kernel: Any = "rbf",
        preprocess: Any = "standard",
        features: str | None = None,
        positive: Any = None,
        class_weight: Any = None,
        engine: str = "fast",
        jobs: int = 1,
        memory: int | None = None,
    ) -> None:
        if engine not in ENGINES:
            raise ValueError(f"Unknown engine {engine!r}. Choose from {', '.join(ENGINES)}.")
        self.kernel = find_kernel(kernel)
        self.problem = problem = as_problem(problem, self.kernel, preprocess)
        self.task = find_task(task)(problem, positive, class_weight)
        self.columns = math.prod(problem.X.shape[1:])
        self.coordinates = Coordinates(self.kernel.axes + self.task.axes, self.columns, features)
        if features and (self.kernel.formula.base is Base.GIVEN or not read_steps(preprocess)):
            raise ValueError(
                "Columns can be searched only with a built-in kernel and the built-in "
                "preprocessing. Leave out features, or your own kernel or transformer."
            )
        if self.kernel.is_precomputed and getattr(preprocess, "select", None):
            raise ValueError("A precomputed kernel has no columns to select. Leave out --select.")
        self.source = make_source(self.task, self.kernel, preprocess, features == "filter")
        self._engine_name, self._resources = engine, (jobs, memory)

    def make_engine(self, folds: Sequence[Fold]) -> Engine:
        if self._engine_name == "sklearn":
            from svmtune.evaluation.reference import ReferenceEngine

            return ReferenceEngine(folds, self.source, self.kernel, self.task)
        from svmtune.evaluation.engine.fast import FastEngine

        formula, machine = self.kernel.formula, self.task.machine
        return FastEngine(folds, self.source, formula, machine, *self._resources)

    @property
    def libsvm_default(self) -> np.ndarray:
        """C = 1 and gamma = 1 / columns."""
        return self.coordinates.default(-math.log2(self.columns))

    @cached_property
    def scikit_learn_default(self) -> np.ndarray:
        """The point of `SVC()` or `SVR()` on all the prepared rows."""
        if self.kernel.make_function is not None or len(self.kernel.axes) == 1:
            return self.libsvm_default  # which is also that of scikit-learn's kernel functions
        log2_gamma = distances.log2_scale_gamma(self.source.prepare(self._all_rows))
        return self.coordinates.default(np.clip(log2_gamma, -LARGEST_EXPONENT, LARGEST_EXPONENT))

    def log2_usual_distance(self, fold: Fold) -> float:
        base = self.kernel.formula.base
        if base is Base.GIVEN:
            picks = np.unique(np.linspace(0, len(fold.train) - 1, distances.sample_size(1)).round())
            sample = self.source.prepare(fold, picks.astype(int))[:, picks.astype(int)]
        else:
            sample = self.source.sample(fold, distances.sample_size(self.source.width(fold)))
        return distances.log2_usual_distance(base, sample)

    def column_factors(self, point: Any) -> np.ndarray:
        """What a point multiplies each of the user's columns by, in a fit on all rows."""
        factors = self.coordinates.factors(point)
        if self.coordinates.features != "filter":
            return factors
        by_column = np.zeros(self.columns)
        by_column[self._preparation.origins] = factors[self.source.origins(self._all_rows)]
        return by_column

    def fit(self, point: Any, deadline: float = math.inf) -> FittedSVM:
        """The SVM of all rows. At a `time.monotonic()` deadline it is taken as it stands."""
        (setting,) = self.coordinates.settings(point)
        fold, preparation = self._all_rows, self._preparation
        if not (factors := self.column_factors(point)).any():
            raise ValueError("This point uses no column, so it has no model.")
        solution = self._final_engine.solve(setting, deadline)
        if not (len(solution.support) or len(solution.classes)):
            # The tube holds every row, but a kernel function needs one to compare with.
            idle = np.zeros((1, 1))
            solution = solution._replace(support=np.zeros(1, np.int32), coefficients=idle)
        vectors = None
        if not self.kernel.is_precomputed:
            vectors = getattr(self.source, "inner", self.source).prepare(fold, solution.support)
        X = self.problem.X
        has_names = isinstance(X, pd.DataFrame) and all(isinstance(n, str) for n in X.columns)
        fitted = FittedSVM(
            self.kernel,
            self.coordinates.parameters(point),
            self.task.coding(fold.drawn),
            preparation,
            solution,
            vectors,
            fold.train[solution.support],
            list(X.columns) if has_names else None,
        )
        return fitted if setting.column_factors is None else fitted.with_columns(factors)

    @cached_property
    def _all_rows(self) -> Fold:
        return self.task.fold(np.arange(len(self.problem.y)), NO_ROWS, NO_ROWS)

    @cached_property
    def _preparation(self) -> Any:
        return self.source.preparation(self._all_rows)

    @cached_property
    def _final_engine(self) -> Engine:
        return self.make_engine([self._all_rows])
