"""Predict new rows from a fitted SVM's plain arrays, with the code that scores the folds."""

from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.geometry.offsets import find_offsets, slope_along, without_offsets
from svmtune.evaluation.engine.geometry.state import given_geometry, make_geometry
from svmtune.evaluation.engine.interface import Base, Formula, Predictions, Setting, Solution
from svmtune.evaluation.engine.problems.batch import (
    compile_engine,
    make_batch,
    read_predictions,
    set_points,
)
from svmtune.evaluation.engine.problems.layout import Layout, make_worker

# Bounds the memory, and the time until Ctrl-C is heard.
ROWS_AT_ONCE = 4096


def decide(
    solution: Solution, vectors: Any, rows: Any, formula: Formula, setting: Setting, decisions: bool
) -> Predictions:
    """One point's predictions of prepared rows, dense or CSR, with column factors applied.

    For `Base.GIVEN` the rows hold their values against the support vectors, and `vectors` is None.
    """
    is_regression, count = not len(solution.classes), rows.shape[0]
    sizes = np.array([len(solution.support)]) if is_regression else np.asarray(solution.class_sizes)
    intercepts, offsets = solution.intercepts, find_offsets(formula, vectors)
    if offsets is not None:
        intercepts = intercepts + slope_along(solution, vectors, offsets)
    batch = make_batch(1, count, 0, len(intercepts) * (decisions or is_regression))
    set_points(batch, [setting._replace(column_factors=None)])
    for first in range(0, count, ROWS_AT_ONCE):
        part = rows[first : first + ROWS_AT_ONCE]
        layout = Layout(solution.classes, sizes, part.shape[0], 0)
        shape = layout.training_columns, layout.columns
        if formula.base is Base.GIVEN:
            values = part.toarray() if sparse.issparse(part) else part
            geometry = given_geometry(
                values, layout.training_positions, layout.positions()[sizes.sum() :], *shape
            )
        else:
            table = without_offsets(_stacked(vectors, part), offsets)
            geometry = make_geometry(formula.base, table, layout.positions(), *shape, capacity=0)
        problems, worker = layout.make_problems(), make_worker([layout], formula, np.zeros(1))
        problems.beta[layout.coefficient_places(problems)] = solution.coefficients
        problems.bias[:], problems.first_validation = intercepts, first
        compile_engine()(
            worker.address, batch.address, geometry.address, problems.address, 0, 1, True
        )
    return read_predictions(batch.validation, is_regression, 1)


def _stacked(vectors: Any, rows: Any) -> Any:
    if sparse.issparse(vectors) or sparse.issparse(rows):
        return sparse.vstack([sparse.csr_matrix(vectors), sparse.csr_matrix(rows)], "csr", float)
    return np.vstack([vectors, rows], dtype=float)
