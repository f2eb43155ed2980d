"""A saved model: a plain scikit-learn pipeline that carries a record of how to read new rows."""

import copy
import json
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.pipeline import Pipeline

from svmtune.evaluation.data import read_new_rows
from svmtune.evaluation.data.wording import listing
from svmtune.experiments.model.margins import class_margins
from svmtune.experiments.model.replay import replay_decisions

MODEL_NAME = "model.skops"
FORMAT_VERSION = 1
# Besides the estimators and arrays that skops itself trusts. Never taken from the file.
TRUSTED_TYPES = (
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.feature_selection._univariate_selection.f_classif",
)
_RECORD = "svmtune_record_"


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted `pipeline`, with the `layout` of the columns that it was trained on."""

    pipeline: Pipeline
    layout: dict[str, Any]
    metric: str
    positive: Any = None  # of two classes, the one that a positive decision value stands for
    slope: float | None = None  # turns margins into probabilities

    @property
    def classes(self) -> np.ndarray:
        return self.pipeline.steps[-1][1].classes_

    def predict(self, source: Any, **file_options: Any) -> np.ndarray:
        """One label for each row of a file or a DataFrame, whose columns are matched by name."""
        X = read_new_rows(source, self.layout, **file_options).X
        return self.classes[class_margins(replay_decisions(self.pipeline, X))[1]]

    def to_bytes(self) -> bytes:
        import skops.io

        record = {
            "format_version": FORMAT_VERSION,
            "layout": self.layout,
            "metric": self.metric,
            "positive": self.positive,
            "slope": self.slope,
        }
        pipeline = copy.copy(self.pipeline)
        setattr(pipeline, _RECORD, json.dumps(record))
        return skops.io.dumps(pipeline)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Open the folder that `tune` wrote, or its model file. No code from the file is run."""
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    path = Path(path).expanduser()
    file = path / MODEL_NAME if path.is_dir() else path
    if not file.is_file():
        raise FileNotFoundError(f"There is no {file}. Give the --out folder of `svmtune tune`.")
    content = file.read_bytes()
    try:
        with warnings.catch_warnings():
            # Predictions are replayed from arrays, whichever scikit-learn fitted them.
            warnings.simplefilter("ignore", InconsistentVersionWarning)
            pipeline = skops.io.loads(content, trusted=list(TRUSTED_TYPES))
        record = json.loads(vars(pipeline).pop(_RECORD))
        version = record.pop("format_version")
        if version == FORMAT_VERSION and type(pipeline) is Pipeline:
            return Model(pipeline, **record)
    except UntrustedTypesFoundException:
        types = sorted(set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED_TYPES))
        raise ValueError(
            f"{file} was not loaded: it holds the untrusted types {listing(map(repr, types))}. "
            "Use a model written by `svmtune tune`."
        ) from None
    except Exception as error:  # a damaged archive can fail anywhere inside skops
        raise ValueError(
            f"{file} is damaged, or is not a model of svmtune's. Run `svmtune tune` again."
        ) from error
    raise ValueError(
        f"{file} has model format {version!r}, and this svmtune reads format {FORMAT_VERSION}. "
        "Upgrade svmtune."
    )
