"""Apply a model to new rows, or continue its series."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data import NewRows, read_new_rows, rows_after
from svmtune.evaluation.data.forecast import STEPS_AHEAD
from svmtune.evaluation.data.wording import counted
from svmtune.experiments.model.intervals import LEVEL
from svmtune.experiments.model.saved import Model
from svmtune.experiments.model.workflow import BY_TASK, beside_ids

MOST_STEPS = 10_000


def predict_table(
    model: Model, source: Any, level: float = LEVEL, steps: int | None = None, **file_options: Any
) -> pd.DataFrame:
    """The rows' ids and predictions, with the `notes`, `scores` and `spellings` in `attrs`."""
    if "forecast" not in model.layout and (source is None or steps is not None):
        raise ValueError(
            "Give the rows to predict, and no --steps. Only a model that was tuned with --lags "
            "continues a series."
        )
    if steps is not None and not (isinstance(steps, Integral) and 1 <= steps <= MOST_STEPS):
        raise ValueError(f"--steps is a whole number from 1 to {MOST_STEPS:,}, not {steps!r}.")
    rows = read_new_rows(source, model.layout, **file_options)
    columns, scores = BY_TASK[model.task].predict(model, rows, level)
    if rows.y is not None:
        columns.setdefault("actual", rows.y)
        scores = {"rows": int(pd.notna(rows.y).sum()), **scores}
    table, notes = beside_ids(rows.ids, columns), list(rows.notes)
    if steps is not None:
        table = _continued(model, rows, table, steps)
        if steps > (horizon := model.layout["forecast"]["horizon"]):
            notes.append(
                f"The model looks {counted(horizon, 'step')} ahead. Later values build on its own "
                f"forecasts, and have no interval: for that, tune with --horizon {steps}."
            )
    table.attrs = {"notes": notes, "scores": scores, "spellings": model.layout["spellings"]}
    return table


def _continued(model: Model, rows: NewRows, table: pd.DataFrame, steps: int) -> pd.DataFrame:
    parts = [table]
    while 0 < parts[-1][STEPS_AHEAD].max() < steps:
        rows = rows_after(rows, np.asarray(parts[-1]["prediction"]), model.layout)
        parts.append(beside_ids(rows.ids, {"prediction": model.values(rows)}))
    table = pd.concat(parts)
    return table[table[STEPS_AHEAD] <= steps].reset_index(drop=True)
