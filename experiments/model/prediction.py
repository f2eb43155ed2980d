"""Apply a saved model to new rows."""

import csv
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from svmtune.evaluation.data import NewRows, read_new_rows
from svmtune.evaluation.data.wording import names_of
from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.tasks import resolve_metric
from svmtune.experiments.model.ids import beside_ids
from svmtune.experiments.model.margins import class_margins, probabilities
from svmtune.experiments.model.model import Model, load_model
from svmtune.experiments.model.replay import replay_decisions
from svmtune.experiments.results.files import as_text, write_csv

PathLike = str | os.PathLike[str]
_SHARE = "probability_"


def predict(
    model: Model | PathLike, data: Any, out: PathLike | None = None, **file_options: Any
) -> pd.DataFrame:
    """One row for each row of `data`: its ids, `prediction` and `decision`.

    `model` is a `Model` or the folder that `tune` wrote. If the rows have labels, they are in the
    column `actual`, and `attrs["scores"]` scores them. `attrs["notes"]` says how they were read.
    """
    if out is not None:
        out = Path(out).expanduser()
        _check_output(out, data)
    if not isinstance(model, Model):
        model = load_model(model)
    rows = read_new_rows(data, model.layout, **file_options)
    decisions = replay_decisions(model.pipeline, rows.X)
    margins, elected = class_margins(decisions)
    classes = model.classes.tolist()
    shown = elected if model.positive is None else classes.index(model.positive)
    columns = {
        "prediction": model.classes[elected],
        "decision": margins[np.arange(len(margins)), shown],
    }
    if model.slope is not None:
        shares = probabilities(decisions, model.slope).T
        columns |= {f"{_SHARE}{name}": p for name, p in zip(classes, shares, strict=True)}
    if rows.y is not None:
        columns["actual"] = rows.y
    table = beside_ids(rows.ids, columns)
    if isinstance(data, pd.DataFrame) and len(data) == len(table):
        table.index = data.index
    table.attrs = {
        "notes": list(rows.notes),
        "scores": _scores(model, rows, elected, decisions),
        "spellings": model.layout["spellings"],
    }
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


def _scores(
    model: Model, rows: NewRows, elected: np.ndarray, decisions: np.ndarray
) -> dict[str, float]:
    """Scores of the labelled rows. A label that the model does not know counts as an error."""
    if rows.y is None:
        return {}
    labelled = pd.notna(rows.y)
    classes, positive = model.classes.tolist(), model.positive
    unknown = [label for label in dict.fromkeys(rows.y[labelled]) if label not in classes]
    places = {label: place for place, label in enumerate(classes + unknown)}
    truth = np.array([places[label] for label in rows.y[labelled]])
    pairs = -decisions[:, None] if decisions.ndim == 1 else decisions
    predictions = Predictions(elected[None, labelled], pairs[None, labelled])
    metrics = [
        resolve_metric(name, range(len(places))) for name in ("accuracy", "balanced_accuracy")
    ]
    if not unknown and len(set(truth)) == len(classes):
        names = [model.metric, *["roc_auc"] * (len(classes) == 2)]
        metrics += [resolve_metric(name, classes, positive) for name in names]
    scores = {metric.name: float(metric.measure(truth, predictions)[0]) for metric in metrics}
    return {"rows": len(truth), **scores}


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
    if not {"prediction", "decision"} <= set(header):
        raise ValueError(
            f"{out} exists and holds no predictions. Move it, or choose another --out."
        )
    ours = {"actual", *map(as_text, table.columns)}
    if others := [name for name in header if name not in ours and not name.startswith(_SHARE)]:
        raise ValueError(
            f"{out} has columns that would be lost: {names_of(others)}. "
            "Move it, or choose another --out."
        )
