"""How features are put together, and the record that lets new rows be read the same way."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from svmtune.evaluation.data.columns import ColumnReader, build_frame
from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.table import SparseBlock
from svmtune.evaluation.data.wording import quoted

LAYOUT_VERSION = 2  # 1 has no task, and no forecast


def join_features(
    columns: dict[str, np.ndarray],
    block: SparseBlock | None,
    rows: np.ndarray,
    *,
    stay_sparse: bool = False,
) -> pd.DataFrame | sparse.csr_matrix:
    """The sparse columns, then the others.

    Text or a missing value makes the whole dense, unless it must `stay_sparse`.
    """
    if block is None:
        return build_frame(columns, len(rows))
    matrix = block.matrix[rows]
    if np.isinf(matrix.data).any():
        name = block.names[matrix.indices[np.isinf(matrix.data).argmax()]]
        raise ValueError(f"Column {quoted(name)} holds an infinite value. Correct it.")
    parts = (matrix.data, *columns.values())
    if not stay_sparse and any(part.dtype == object or np.isnan(part).any() for part in parts):
        check_shape(*matrix.shape)
        return build_frame(
            dict(zip(block.names, matrix.toarray().T, strict=True)) | columns, len(rows)
        )
    if columns:
        others = sparse.csr_matrix(np.column_stack(list(columns.values())))
        matrix = sparse.hstack([matrix, others], format="csr")
    return canonical(matrix)


def canonical(matrix: Any) -> sparse.csr_matrix:
    """Equal rows get equal bytes, and the indices are the 32-bit ones that libsvm takes."""
    matrix = sparse.csr_matrix(matrix, dtype=float)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def describe_layout(
    reader: ColumnReader,
    columns: dict[str, np.ndarray],
    is_sparse: bool,
    y: np.ndarray,
    target: str,
    ids: list[str],
    spellings: dict[str, str],
) -> dict[str, Any]:
    table = reader.table
    sparse_names = table.block.names if table.block else []
    return {
        "version": LAYOUT_VERSION,
        "header": table.has_header,
        "columns": [*sparse_names, *table.names],
        "features": [*sparse_names, *columns],
        "sparse": is_sparse,
        "levels": {
            name: sorted(level for level in set(values) if isinstance(level, str))
            for name, values in columns.items()
            if values.dtype == object
        },
        "units": reader.units,
        "decimal": reader.decimal,
        "date_order": reader.date_order,
        "missing": list(reader.options.missing),
        "ids": ids,
        "target": target,
        "task": "regression" if y.dtype == float else "classification",
        "classes": [] if y.dtype == float else np.unique(y).tolist(),
        "spellings": spellings,
    }
