"""A data set, ready to be split and scored; and rows to predict."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data.cells import to_number
from svmtune.evaluation.data.wording import counted, listing, names_of, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features and labels, with an account of how they were read."""

    name: str
    X: pd.DataFrame | sparse.csr_matrix  # columns of floats or of text, NaN where missing
    y: np.ndarray  # the user's labels: whole numbers, text or booleans; or floats to regress
    target: str
    task: str = "classification"
    time: np.ndarray | None = None  # a number for each row, if folds should follow time
    time_column: str | None = None  # None beside `time`: the rows' own order
    weights: np.ndarray | None = None
    horizon: int | None = None  # of a forecast
    offset: np.ndarray | None = None  # of a forecast: each row's last known value
    groups: np.ndarray | None = None
    group_column: str | None = None
    replicates: str | None = None  # the id shared by replicates, whether or not it is the groups
    ids: pd.DataFrame = field(default_factory=pd.DataFrame)
    left_out: dict[str, str] = field(default_factory=dict)  # column -> what it is
    features_left_out: int = 0  # the columns that the reader itself chose to leave out ...
    missing_left_out: int = 0  # ... and their missing cells
    notes: tuple[str, ...] = ()
    layout: dict[str, Any] = field(default_factory=dict)  # for read_new_rows; fit for JSON

    def __repr__(self) -> str:
        return f"<Dataset {self._headline()}>"

    @property
    def rows(self) -> int:
        return self.X.shape[0]

    @property
    def features(self) -> int:
        return self.X.shape[1]

    @property
    def classes(self) -> int:
        return len(self.class_counts)

    @property
    def class_counts(self) -> dict[Any, int]:
        """Rows in each class. Labels that are all numbers are ordered as numbers."""
        if self.task == "regression":
            return {}
        labels, counts = np.unique(self.y, return_counts=True)
        found = dict(zip(labels.tolist(), counts.tolist(), strict=True))
        sizes: dict[Any, Any] = {label: to_number(str(label), ".") for label in found}
        if None in sizes.values():
            return found
        return {label: found[label] for label in sorted(found, key=sizes.__getitem__)}

    @property
    def missing(self) -> int:
        """Missing cells among the features."""
        return 0 if sparse.issparse(self.X) else int(self.X.isna().to_numpy().sum())

    @property
    def duplicates(self) -> int:
        """Rows that repeat an earlier one in every feature and the class."""
        return int(self._repeats().sum())

    def take(self, rows: np.ndarray) -> "Dataset":
        by_row = {
            name: getattr(self, name) for name in ("y", "groups", "time", "weights", "offset")
        }
        return replace(
            self,
            X=self.X[rows] if sparse.issparse(self.X) else self.X.iloc[rows].reset_index(drop=True),
            ids=self.ids.iloc[rows].reset_index(drop=True) if len(self.ids) else self.ids,
            **{name: values[rows] for name, values in by_row.items() if values is not None},
        )

    def without_duplicates(self) -> "Dataset":
        kept = np.flatnonzero(~self._repeats())
        if len(kept) == self.rows:
            return self
        note = f"Dropped {counted(self.rows - len(kept), 'duplicate row')}."
        return replace(self.take(kept), notes=(*self.notes, note))

    def binarised(self) -> "Dataset":
        """Two classes by Wainer and Cawley's rule: in order, the 1st, 3rd, 5th ... become 1."""
        if self.task == "regression":
            raise ValueError(f"{self.name} has a numeric target, and no classes to join into two.")
        labels = list(self.class_counts)
        if len(labels) == 2:
            return self
        positive = set(labels[::2])
        note = f"Made two classes: 1 is {names_of(labels[::2])}, and 0 is {names_of(labels[1::2])}."
        return replace(
            self,
            y=np.array([label in positive for label in self.y.tolist()], dtype=np.int64),
            notes=(*self.notes, note),
            layout={**self.layout, "classes": [0, 1], "spellings": {}},
        )

    def fingerprint(self) -> str:
        """A hash of the parsed features, labels, groups and weights; not of names or bytes."""
        digest = hashlib.sha256()
        groups = None if self.groups is None else self.groups.tolist()
        digest.update(json.dumps([self.X.shape, self.y.tolist(), groups]).encode())
        if self.weights is not None:
            digest.update(json.dumps(self.weights.tolist()).encode())
        for row in self.row_digests():
            digest.update(row)
        return digest.hexdigest()

    def summary(self) -> dict[str, Any]:
        """What was read, fit for JSON."""
        return {
            "name": self.name,
            "rows": self.rows,
            "features": self.features + self.features_left_out,
            "features_used": self.features,
            "classes": self.classes,
            "missing": self.missing + self.missing_left_out,
            "missing_in_features": self.missing,
            "target": self.target,
            "task": self.task,
            "target_range": self._target_range(),
            "class_counts": {str(label): rows for label, rows in self.class_counts.items()},
            "text_features": self._text_columns(),
            "sparse": sparse.issparse(self.X),
            "duplicates": self.duplicates,
            "groups": self.group_column,
            "time": None if self.time is None else self.time_column or "rows",
            "lags": self.layout.get("forecast", {}).get("lags"),
            "horizon": self.horizon,
            "left_out": dict(self.left_out),
            "notes": list(self.notes),
        }

    def describe(self) -> str:
        """What was read, for the terminal."""
        values = (f"{quoted(label)} {rows:,}" for label, rows in self.class_counts.items())
        if figures := self._target_range():
            values = (f"{name} {figure:.6g}" for name, figure in figures.items())
        target = f"Target: {quoted(self.target)} ({listing(values, 10)})"
        return "\n".join([self._headline(), target, *self.notes])

    def _target_range(self) -> dict[str, float] | None:
        if self.task != "regression":
            return None
        y = self.y
        return {
            "min": float(y.min()),
            "max": float(y.max()),
            "mean": float(y.mean()),
            "sd": float(y.std(ddof=1)),
        }

    def _headline(self) -> str:
        features = counted(self.features + self.features_left_out, "feature")
        if self.features_left_out:
            features += f" ({self.features:,} used)"
        missing = counted(self.missing + self.missing_left_out, "missing cell")
        kind = counted(self.classes, "class") if self.classes else "a numeric target"
        sizes = [counted(self.rows, "row"), features, kind, missing]
        return f"{self.name}: {', '.join(sizes)}"

    def _text_columns(self) -> list[str]:
        if sparse.issparse(self.X):
            return []
        return [name for name, dtype in self.X.dtypes.items() if dtype.kind == "O"]

    def row_digests(self) -> list[bytes]:
        """A hash of each row's features: equal exactly where the rows are."""
        if sparse.issparse(self.X):
            indices, values = self.X.indices.astype("<i8"), self.X.data.astype("<f8")
            spans = map(slice, self.X.indptr[:-1], self.X.indptr[1:])
            rows = (indices[span].tobytes() + values[span].tobytes() for span in spans)
        else:
            text = self._text_columns()
            # Adding zero turns -0.0 into 0.0, and NaN has more than one pattern of bits.
            numbers = self.X.drop(columns=text).to_numpy(dtype="<f8") + 0.0
            numbers[np.isnan(numbers)] = np.inf
            words = self.X[text].to_numpy(dtype=object).tolist()
            rows = (
                row.tobytes() + "\0".join(c if isinstance(c, str) else "" for c in cells).encode()
                for row, cells in zip(numbers, words, strict=True)
            )
        return [hashlib.sha256(row).digest() for row in rows]

    def _repeats(self) -> np.ndarray:
        first: dict[tuple[bytes, Any], int] = {}
        keys = zip(self.row_digests(), self.y.tolist(), strict=True)
        return np.array([first.setdefault(key, row) != row for row, key in enumerate(keys)])


@dataclass(frozen=True, eq=False)
class NewRows:
    """One row for each row of the source, in its order.

    A forecast has one for each value with enough others before it, and for the `horizon` times
    past the last value, in time order.
    """

    X: pd.DataFrame | sparse.csr_matrix
    ids: pd.DataFrame  # as the source spells them
    y: np.ndarray | None  # objects, None where a row has no label; None if no row has one
    notes: tuple[str, ...]
    offset: np.ndarray | None = None  # of a forecast: each row's last known value
    history: pd.DataFrame = field(default_factory=pd.DataFrame)  # for rows_after
