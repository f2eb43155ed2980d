"""A fitted SVM as plain arrays. It predicts with the code that scores the folds."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions, Setting, Solution
from svmtune.evaluation.kernels import KERNELS, Kernel
from svmtune.evaluation.preprocessing.preparation import Preparation, scale_columns
from svmtune.evaluation.preprocessing.sources import KernelColumns, kernel_values
from svmtune.evaluation.problem import take_rows
from svmtune.evaluation.tasks import TASKS, Coding

_ROWS_AT_ONCE = 4096  # bounds the memory of prepared rows
_PARTS: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Preparation, KernelColumns, *(task.coding_type for task in TASKS.values()))
}


@dataclass(frozen=True, eq=False, repr=False)
class FittedSVM:
    kernel: Kernel
    parameters: dict[str, Any]
    coding: Coding
    preparation: Any  # its `transform` turns the user's rows into the kernel's
    solution: Solution
    vectors: Any  # the prepared support vectors; None for a precomputed kernel
    support_rows: np.ndarray  # their places in the training data
    column_names: list[str] | None = None

    def predictions(self, X: Any, decisions: bool = True) -> Predictions:
        """In an engine's form, for one point."""
        from svmtune.evaluation.engine.fast import decide

        X = X if hasattr(X, "shape") else np.asarray(X, dtype=object)
        setting, formula, parts = Setting(**self.parameters), self.kernel.formula, []
        for start in range(0, max(X.shape[0], 1), _ROWS_AT_ONCE):
            places = np.arange(start, min(start + _ROWS_AT_ONCE, X.shape[0]))
            rows, vectors = self.preparation.transform(take_rows(X, places)), self.vectors
            if self.kernel.is_precomputed:
                rows = rows[:, self.solution.support]
            elif function := self.kernel.own_function:
                rows, vectors = kernel_values(function, rows, vectors), None
            found = decide(self.solution, vectors, rows, formula, setting, decisions)
            parts.append([part.copy() for part in found])
        return Predictions(*(np.concatenate(part, axis=1) for part in zip(*parts, strict=True)))

    def predict(self, X: Any) -> np.ndarray:
        """In the user's labels or units."""
        return self.coding.decode(self.predictions(X, decisions=False).values[0])

    def decisions(self, X: Any) -> np.ndarray:
        """(rows, pairs of the classes trained on), positive for a pair's first class."""
        pairs = math.comb(len(self.solution.classes), 2)
        return self.predictions(X).decisions[0, :, :pairs]

    @property
    def classes(self) -> Any:
        """The labels that it was trained on; None for numbers."""
        places = self.solution.classes
        return self.coding.decode(places) if len(places) else None

    @property
    def converged(self) -> bool:
        return self.solution.converged

    @property
    def used_columns(self) -> Any:
        """The largest factor of each of the user's columns; None if a transformer hides it."""
        if not isinstance(learnt := self.preparation, Preparation):
            return None
        used = np.zeros(len(learnt.is_text))
        np.maximum.at(used, learnt.all_origins, 1.0 if learnt.factors is None else learnt.factors)
        return used

    def shifted(self, offsets: Any) -> "FittedSVM":
        """With these added to the decision values."""
        moved = self.solution._replace(intercepts=self.solution.intercepts + offsets)
        return replace(self, solution=moved)

    def with_columns(self, factors: np.ndarray) -> "FittedSVM":
        """Taking rows whose columns, as the user has them, are multiplied by these factors."""
        prepared = factors[self.preparation.origins]
        vectors = scale_columns(self.vectors, prepared)
        return replace(self, preparation=self.preparation.times(prepared), vectors=vectors)

    def to_pipeline(self) -> Any:
        """The same model as a plain scikit-learn `Pipeline`."""
        from svmtune.evaluation.export import to_pipeline

        return to_pipeline(self)

    def state(self) -> dict[str, Any]:
        """Dictionaries, lists and arrays, and no code."""
        if self.kernel.own_function:
            raise ValueError("A saved model loads no code, so it cannot hold a kernel function.")
        if type(self.preparation).__name__ not in _PARTS:
            raise ValueError("A saved model loads no code, so it cannot hold your transformer.")
        parts = {"coding": self.coding, "preparation": self.preparation}
        return vars(self) | {
            "kernel": self.kernel.name,
            "solution": self.solution._asdict(),
            **{name: {"kind": type(part).__name__, **vars(part)} for name, part in parts.items()},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FittedSVM":
        def rebuilt(kind: str, **fields: Any) -> Any:
            return _PARTS[kind](**fields)

        parts = {name: rebuilt(**state[name]) for name in ("coding", "preparation")}
        parts |= {"kernel": KERNELS[state["kernel"]], "solution": Solution(**state["solution"])}
        return cls(**state | parts)
