"""A batch of points as the compiled engine reads it, and its predictions as callers do."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions, Setting
from svmtune.evaluation.engine.native import machine_code
from svmtune.evaluation.engine.problems.state import Batch, Output

_EVALUATE = "svmtune.evaluation.engine.problems.evaluate:evaluate"


_address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object)(
    ("PyBytes_AsString", ctypes.pythonapi)
)


def compile_engine() -> Callable[..., None]:
    """Compile the engine, or load it from the cache, so that no later call has to."""
    return machine_code.load_function(_EVALUATE)


def engine_is_compiled() -> bool:
    """Whether `compile_engine` would return at once."""
    return machine_code.is_compiled(_EVALUATE)


def make_batch(points: int, validation_rows: int, test_rows: int, width: int) -> Batch:
    def output(rows: int) -> Output:
        decisions = np.zeros((points, rows, width))
        return Output(
            rows=rows, width=width, labels=np.empty((points, rows), np.int32), decisions=decisions
        )

    return Batch(
        numbers=np.empty((points, 4)),
        factors=np.zeros((points, 2), np.int64),
        order=np.arange(points),
        validation=output(validation_rows),
        test=output(test_rows),
    )


def set_points(batch: Batch, settings: Sequence[Setting]) -> bool:
    """The batch points into the settings' column factors. Returns whether there are any."""
    batch.numbers[: len(settings)] = [setting[:4] for setting in settings]
    if not any(setting.column_factors for setting in settings):
        batch.factors[:] = 0
        return False
    batch.factors[: len(settings)] = [
        (hash(factors) or 1, _address_of(factors)) if factors else (0, 0)
        for *_, factors in settings
    ]
    return True


def read_predictions(
    output: Output, is_regression: bool, points: int, rows: Any = slice(None)
) -> Predictions:
    decisions = output.decisions[:points, rows]
    if is_regression:
        return Predictions(decisions[..., 0], decisions[..., :0])
    return Predictions(output.labels[:points, rows], decisions)
