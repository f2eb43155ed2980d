"""MATLAB files, through SciPy: one matrix of features, and a vector for each further column."""

import io
import zlib
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.names import TARGET_NAMES, find_sheet, name_key
from svmtune.evaluation.data.table import FileOptions, Table, table_from_arrays
from svmtune.evaluation.data.wording import names_of


def read_matlab(content: bytes, options: FileOptions) -> Table:
    variables = _variables(content)
    matrices = [
        name
        for name, value in variables.items()
        if value.ndim == 2 and min(value.shape) > 1 and value.dtype.kind in "biuf"
    ]
    if options.sheet is not None:
        matrices = [find_sheet(options.sheet, matrices)]
    if len(matrices) != 1:
        raise ValueError(
            f"Several variables are matrices: {names_of(matrices)}. Name one with --sheet."
            if matrices
            else "No variable is a matrix of numbers. Save the features as X, and the target as y."
        )
    X = variables[matrices[0]]
    vectors = {name: value for name, value in variables.items() if value.ndim == 1}
    lengths = {len(vector) for vector in vectors.values()}
    if options.transpose or (X.shape[0] not in lengths and X.shape[1] in lengths):
        X = X.T
    table = table_from_arrays(X)
    table.outputs = table.not_inputs = [
        table.add_column(name, vector)
        for name, vector in vectors.items()
        if len(vector) == len(table)
    ]
    table.all_features = bool(table.outputs)
    return table


def _is_one_hot(name: str, value: Any) -> bool:
    is_target = name_key(name) in ("y", *TARGET_NAMES) and isinstance(value, np.ndarray)
    return is_target and value.ndim == 2 and bool(((value == 1).sum(axis=1) == 1).all())


def _variables(content: bytes) -> dict[str, Any]:
    from scipy.io import loadmat, matlab, whosmat

    try:
        shapes = whosmat(io.BytesIO(content))
        for _, shape, kind in shapes:
            check_shape(
                min(shape), int(np.prod(shape)) // max(min(shape), 1), dense=kind != "sparse"
            )
        found = loadmat(io.BytesIO(content), simplify_cells=True)
    except (
        NotImplementedError,
        matlab.MatReadError,
        zlib.error,
        OSError,
        TypeError,
        IndexError,
    ) as why:
        raise ValueError(f"The MATLAB file cannot be read ({why}). Save it with '-v7'.") from why
    for value in list(found.values()):
        if isinstance(value, dict):  # a struct
            found |= value
    return {
        name: value.argmax(axis=1) + 1 if _is_one_hot(name, value) else value
        for name, value in found.items()
        if isinstance(value, np.ndarray) or sparse.issparse(value)
    }
