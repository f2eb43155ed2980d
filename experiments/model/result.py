"""The outcome of `tune`, in words and as JSON, and the folder that it is saved in."""

import json
import math
import os
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from svmtune.evaluation.data import Dataset
from svmtune.evaluation.data.wording import counted, quoted
from svmtune.experiments.model.assessment import Assessment
from svmtune.experiments.model.intervals import LEVEL, Interval
from svmtune.experiments.model.model import MODEL_NAME, Model
from svmtune.experiments.results.files import write_atomically
from svmtune.tuners import SearchResult

SUMMARY_NAME = "summary.json"
SUMMARY_FORMAT = "svmtune-tune"
SUMMARY_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class TuneResult:
    """What `tune` found. `summary` is the content of summary.json."""

    dataset: Dataset
    model: Model
    best_params: dict[str, Any]
    assessment: Assessment
    search: SearchResult  # the last search, on all rows
    history: pd.DataFrame  # its points as plain values, with their validation scores
    folds: pd.DataFrame  # what each outer fold's search chose, and how that scored
    held_out: pd.DataFrame  # each row's prediction by a tuning that never saw it
    settings: dict[str, Any]
    cautions: tuple[str, ...]

    def __repr__(self) -> str:
        return self.describe()

    @property
    def estimate(self) -> float:
        """The score to expect on new data."""
        return self.assessment.estimate.value

    @property
    def summary(self) -> dict[str, Any]:
        scores, two = self.assessment, self.assessment.two_classes
        summary = {
            "format": SUMMARY_FORMAT,
            "format_version": SUMMARY_VERSION,
            "C": None,
            "gamma": None,
            **self.best_params,
            "metric": self.model.metric,
            "validation": self.search.best_score,
            **_with_interval("estimate", scores.estimate),
            "interval_level": LEVEL,
            "default": scores.default,
            **_with_interval("gain_over_default", scores.gain_over_default),
            "guessing": scores.guessing,
            **_with_interval("gain_over_guessing", scores.gain_over_guessing),
        }
        if two:
            summary["positive"] = self.model.positive
            for name in ("auc", "sensitivity", "specificity"):
                summary |= _with_interval(name, getattr(two, name))
        summary |= {
            "per_class": scores.per_class.to_dict("records"),
            "confusion": scores.confusion.to_numpy().tolist(),
            "evaluations": self.search.evaluations,
            "cautions": list(self.cautions),
            "data": self.dataset.summary(),
            "settings": self.settings,
            "versions": {name: version(name) for name in ("svmtune", "scikit-learn", "skops")},
        }
        return _without_nan(summary)

    def chosen(self) -> str:
        values = ", ".join(f"{name} = {value:.4g}" for name, value in self.best_params.items())
        return f"{values} ({self.settings['kernel']} kernel)"

    def expectation(self) -> str:
        return f"Expected {self.model.metric} on new data: {self.assessment.estimate}"

    def method(self) -> str:
        column = self.dataset.group_column
        grouped = "" if self.dataset.groups is None else ", with each group kept in one fold"
        if column:
            grouped = f", with the rows of each {quoted(column)} kept in one fold"
        return f"nested cross-validation of the whole tuning in {len(self.folds)} folds{grouped}"

    def describe(self) -> str:
        """The result for the terminal."""
        scores, two = self.assessment, self.assessment.two_classes
        lines = [
            f"Chosen: {self.chosen()}, after {counted(self.search.evaluations, 'evaluation')}",
            self.expectation(),
            f"  by {self.method()}",
            f"Gain over the default setting ({scores.default:.3f}): {scores.gain_over_default}",
            f"Gain over guessing ({scores.guessing:.3f}): {scores.gain_over_guessing}",
        ]
        if two:
            lines += [
                f"With {quoted(self.model.positive)} as the positive class:",
                *([f"  AUC          {two.auc}"] if two.auc else []),
                f"  sensitivity  {two.sensitivity}",
                f"  specificity  {two.specificity}",
            ]
        return "\n".join(lines + [f"Note: {caution}" for caution in self.cautions])

    def save(self, out: str | os.PathLike[str]) -> None:
        """Write summary.json, model.skops and report.html into a new folder or an earlier one."""
        from svmtune.experiments.reporting.tune.page import write_tune_report

        folder = check_folder(out)
        model = self.model.to_bytes()
        # The summary goes first, since it marks the folder as one that may be written again.
        write_atomically(folder / SUMMARY_NAME, json.dumps(self.summary, indent=2) + "\n")
        write_atomically(folder / MODEL_NAME, model)
        write_tune_report(self, folder)


def check_folder(out: str | os.PathLike[str]) -> Path:
    """Refuse a folder that cannot be written, or that holds anything but an earlier tuning."""
    folder = Path(out).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise ValueError(f"{nearest} is a file, and --out needs a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK):
        raise PermissionError(f"{nearest} cannot be written. Choose another --out.")
    if any(not path.name.startswith(".") for path in folder.glob("*")) and not _is_ours(folder):
        raise ValueError(f"{folder} holds other files. Give --out a new or an empty folder.")
    return folder


def _is_ours(folder: Path) -> bool:
    try:
        return json.loads((folder / SUMMARY_NAME).read_bytes())["format"] == SUMMARY_FORMAT
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _with_interval(name: str, interval: Interval | None) -> dict[str, Any]:
    if interval is None:
        return {name: None, f"{name}_interval": None}
    return {name: interval.value, f"{name}_interval": [interval.low, interval.high]}


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
