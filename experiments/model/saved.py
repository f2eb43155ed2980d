"""A saved model: a plain scikit-learn pipeline in skops's archive, with svmtune's arrays beside it.

svmtune reads the arrays alone, so a model opens whatever becomes of the pipeline's classes.
"""

import copy
import io
import json
import os
import warnings
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from svmtune.evaluation.blend import AnySVM, svm_from_state
from svmtune.evaluation.data import NewRows, read_new_rows
from svmtune.experiments.model.calibration import Calibration
from svmtune.experiments.model.conformal import Conformal

MODEL_NAME = "model.skops"
FORMAT_VERSION = 2
_RECORD, _STATE, _KIND = "svmtune_record_", "svmtune.json", "\0kind"
# Besides the estimators and arrays that skops itself trusts. Never taken from the file.
_TYPES_OF_FORMAT_1 = [
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.feature_selection._univariate_selection.f_classif",
]
_EXTRAS: dict[str, Any] = {"calibration": Calibration, "conformal": Conformal}


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted SVM, with the `layout` of the columns that it was trained on."""

    svm: AnySVM
    layout: dict[str, Any]
    task: str
    metric: str
    positive: Any = None  # of two classes, the one that a positive decision value stands for
    calibration: Calibration | None = None
    conformal: Conformal | None = None

    @cached_property
    def pipeline(self) -> Any:
        """The same model as a plain scikit-learn `Pipeline`."""
        return self.svm.to_pipeline()

    @property
    def classes(self) -> np.ndarray | None:
        return self.svm.classes

    def predict(self, source: Any, **file_options: Any) -> np.ndarray:
        """One value for each row of a file or a DataFrame, whose columns are matched by name."""
        return self.values(read_new_rows(source, self.layout, **file_options))

    def values(self, rows: NewRows) -> np.ndarray:
        values = self.svm.predict(rows.X)
        return values if rows.offset is None else values + rows.offset

    def to_bytes(self) -> bytes:
        import skops.io

        record = {name: getattr(self, name) for name in ("layout", "task", "metric", "positive")}
        record["format_version"] = FORMAT_VERSION
        extras = {name: vars(part) for name in _EXTRAS if (part := getattr(self, name))}
        pipeline, state = copy.copy(self.pipeline), {"svm": self.svm.state(), **extras, **record}
        setattr(pipeline, _RECORD, json.dumps(record))
        content = io.BytesIO(skops.io.dumps(pipeline))
        with ZipFile(content, "a") as archive:
            archive.writestr(_STATE, json.dumps(state, default=partial(_packed, archive)))
        return content.getvalue()


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open the folder that `tune` wrote, or its model file. No code from the file is run."""
    path = Path(path).expanduser()
    file = path / MODEL_NAME if path.is_dir() else path
    if not file.is_file():
        raise FileNotFoundError(f"There is no {file}. Give the --out folder of `svmtune tune`.")
    content = file.read_bytes()
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if _STATE not in archive.namelist():
                return _read_format_1(content)
            state = json.loads(archive.read(_STATE), object_hook=partial(_unpacked, archive))
        if (version := state.pop("format_version")) == FORMAT_VERSION:
            extras = {name: kind(**state[name]) for name, kind in _EXTRAS.items() if name in state}
            return Model(**state | extras | {"svm": svm_from_state(state["svm"])})
    except Exception as error:  # a damaged archive can fail anywhere
        raise ValueError(
            f"{file} is damaged, or is not a model of svmtune's. Run `svmtune tune` again."
        ) from error
    raise ValueError(
        f"{file} has model format {version!r}, and this svmtune reads formats up to "
        f"{FORMAT_VERSION}. Upgrade svmtune."
    )


def _packed(archive: ZipFile, value: Any) -> Any:
    """What JSON lacks, as {_KIND: [its kind, its content]}."""
    if isinstance(value, np.generic):
        return value.item()
    if sparse.issparse(value):
        return {_KIND: ["csr", [(value.data, value.indices, value.indptr), value.shape]]}
    if value.dtype == object:
        return {_KIND: ["objects", value.tolist()]}
    # skops names an array so too, and the support vectors are thus stored once.
    if (name := f"{id(value)}.npy") not in archive.namelist():
        with archive.open(name, "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
    return {_KIND: ["array", name]}


def _unpacked(archive: ZipFile, entry: dict[str, Any]) -> Any:
    match entry.get(_KIND):
        case ["csr", [arrays, shape]]:
            return sparse.csr_matrix(tuple(arrays), tuple(shape))
        case ["objects", cells]:
            return np.array(cells, dtype=object)
        case ["array", name]:
            return np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
    return entry


def _read_format_1(content: bytes) -> Model:
    """It has only the pipeline, whose arrays are read whichever scikit-learn wrote it."""
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning

    from svmtune.evaluation.from_pipeline import from_pipeline

    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        pipeline = skops.io.loads(content, trusted=_TYPES_OF_FORMAT_1)
    record = json.loads(getattr(pipeline, _RECORD))
    layout, slope, calibration = record["layout"], record["slope"], None
    names = None if layout["sparse"] else layout["features"]
    svm = replace(from_pipeline(pipeline), column_names=names)
    if slope is not None:
        calibration = Calibration(np.array([slope]), np.ones(len(svm.classes)), coupled=False)
    return Model(svm, layout, "classification", record["metric"], record["positive"], calibration)
