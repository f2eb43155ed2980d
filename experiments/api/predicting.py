"""`predict`: apply a saved model to new rows."""

import csv
import os
from pathlib import Path
from typing import Any

import pandas as pd

from svmtune.evaluation.data.wording import names_of
from svmtune.experiments.model.classification import PROBABILITY
from svmtune.experiments.model.intervals import LEVEL
from svmtune.experiments.model.prediction import predict_table
from svmtune.experiments.model.saved import Model, load_model
from svmtune.experiments.results.files import as_text, write_csv

PathLike = str | os.PathLike[str]


def predict(
    model: Model | PathLike,
    data: Any = None,
    out: PathLike | None = None,
    *,
    level: float = LEVEL,
    steps: int | None = None,
    **file_options: Any,
) -> pd.DataFrame:
    """One row for each row of `data`: its ids, `prediction`, and `decision` or an interval.

    `model` is a `Model` or the folder that `tune` wrote. If the rows have targets, they are in the
    column `actual`, and `attrs["scores"]` scores them. `attrs["notes"]` says how they were read.
    A forecast goes on for `steps` past the end of `data` or, without it, of the training series.
    """
    if out is not None:
        out = Path(out).expanduser()
        _check_output(out, data)
    if not isinstance(model, Model):
        model = load_model(model)
    table = predict_table(model, data, level, steps, **file_options)
    if (
        isinstance(data, pd.DataFrame)
        and "forecast" not in model.layout
        and len(data) == len(table)
    ):
        table.index = data.index
    if out is not None:
        _check_replaceable(out, table)
        write_csv(as_spelt(table), out)
    return table


def as_spelt(table: pd.DataFrame) -> pd.DataFrame:
    """The result of `predict`, with numeric labels as the training file wrote them: +1, or 2.0."""
    spellings = table.attrs["spellings"]
    spelt = {
        name: [spellings.get(str(label), label) for label in table[name]]
        for name in ("prediction", "actual")
        if name in table and spellings
    }
    return table.assign(**spelt)


def _check_output(out: Path, data: Any) -> None:
    if not out.exists():
        return
    if not out.is_file():
        raise ValueError(f"{out} is not a file. Give --out a name such as predictions.csv.")
    if isinstance(data, str | os.PathLike) and Path(data).expanduser().resolve() == out.resolve():
        raise ValueError(f"{out} is the data to predict. Choose another --out.")


def _check_replaceable(out: Path, table: pd.DataFrame) -> None:
    """Only earlier predictions may be replaced: a column of any other name is someone's work."""
    if not out.exists() or not out.stat().st_size:
        return
    with out.open(encoding="utf-8", errors="replace") as file:
        header = next(csv.reader([file.readline(100_000)]), [])
    if "prediction" not in header or not {"decision", "lower"} & set(header):
        raise ValueError(
            f"{out} exists and holds no predictions. Move it, or choose another --out."
        )
    ours = {"actual", "decision", "lower", "upper", *map(as_text, table.columns)}
    if others := [name for name in header if name not in ours and not name.startswith(PROBABILITY)]:
        raise ValueError(
            f"{out} has columns that would be lost: {names_of(others)}. "
            "Move it, or choose another --out."
        )
