"""A saved model: a plain scikit-learn pipeline that carries its own arrays, and a record."""

import copy
import json
import os
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from svmtune.evaluation.blend import AnySVM, svm_from_state
from svmtune.evaluation.data import NewRows, read_new_rows
from svmtune.evaluation.data.wording import listing
from svmtune.experiments.model.calibration import Calibration
from svmtune.experiments.model.conformal import Conformal

MODEL_NAME = "model.skops"
FORMAT_VERSION = 2
_RECORD, _ARRAYS = "svmtune_record_", "svmtune_arrays_"
_TYPES_OF_FORMAT_1 = ("sklearn.feature_selection._univariate_selection.f_classif",)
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
        extras = {name: vars(part) for name in _EXTRAS if (part := getattr(self, name))}
        pipeline = copy.copy(self.pipeline)
        setattr(pipeline, _RECORD, json.dumps({"format_version": FORMAT_VERSION, **record}))
        setattr(pipeline, _ARRAYS, {"svm": self.svm.state(), **extras})
        return skops.io.dumps(pipeline)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open the folder that `tune` wrote, or its model file. No code from the file is run."""
    import skops.io
    from sklearn.exceptions import InconsistentVersionWarning
    from skops.io.exceptions import UntrustedTypesFoundException

    from svmtune.evaluation.export import EXPORTED_TYPES

    path = Path(path).expanduser()
    file = path / MODEL_NAME if path.is_dir() else path
    if not file.is_file():
        raise FileNotFoundError(f"There is no {file}. Give the --out folder of `svmtune tune`.")
    content, trusted = file.read_bytes(), [*EXPORTED_TYPES, *_TYPES_OF_FORMAT_1]
    try:
        with warnings.catch_warnings():
            # Only arrays are read, whichever scikit-learn wrote the pipeline.
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            pipeline = skops.io.loads(content, trusted=trusted)
        record = json.loads(getattr(pipeline, _RECORD))
        version = record.pop("format_version")
        if version in _READERS:
            return _READERS[version](pipeline, **record)
    except UntrustedTypesFoundException:
        types = sorted(set(skops.io.get_untrusted_types(data=content)) - set(trusted))
        raise ValueError(
            f"{file} was not loaded: it holds the untrusted types {listing(map(repr, types))}. "
            "Use a model written by `svmtune tune`, or upgrade svmtune."
        ) from None
    except Exception as error:  # a damaged archive can fail anywhere inside skops
        raise ValueError(
            f"{file} is damaged, or is not a model of svmtune's. Run `svmtune tune` again."
        ) from error
    raise ValueError(
        f"{file} has model format {version!r}, and this svmtune reads formats up to "
        f"{FORMAT_VERSION}. Upgrade svmtune."
    )


def _read_format_1(pipeline: Any, slope: float | None, **record: Any) -> Model:
    from svmtune.evaluation.from_pipeline import from_pipeline

    layout, calibration = record["layout"], None
    names = None if layout["sparse"] else layout["features"]
    svm = replace(from_pipeline(pipeline), column_names=names)
    if slope is not None:
        calibration = Calibration(np.array([slope]), np.ones(len(svm.classes)), coupled=False)
    return Model(svm, task="classification", calibration=calibration, **record)


def _read_format_2(pipeline: Any, **record: Any) -> Model:
    arrays = getattr(pipeline, _ARRAYS)
    extras = {name: kind(**arrays[name]) for name, kind in _EXTRAS.items() if name in arrays}
    return Model(svm_from_state(arrays["svm"]), **record, **extras)


_READERS: dict[int, Any] = {1: _read_format_1, 2: _read_format_2}
