"""LIBSVM files: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.table import SparseBlock, Table

_PAIR = re.compile(r"\d+:[-+.\deE]+(\s|$)")
_LINE = re.compile(r"([-+.,\deE]+\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+(\s+|$))+(#.*)?")
_MOST_EMPTY_COLUMNS = 50_000  # more are left out, as hashed features leave millions


def looks_like_libsvm(lines: Sequence[str]) -> bool:
    # A row of zeros is a label alone.
    longer = [line for line in lines if ":" in line or " " in line]
    return 2 * sum(bool(_LINE.fullmatch(line)) for line in longer) > len(longer)


def read_libsvm(lines: Iterable[str]) -> Table:
    from sklearn.datasets import load_svmlight_file

    stripped = ((number, line.split("#")[0].strip()) for number, line in enumerate(lines, 1))
    rows = {
        number: f"nan {line}" if _PAIR.match(line) else line for number, line in stripped if line
    }
    check_shape(len(rows), 1)
    try:
        content = io.BytesIO("\n".join(rows.values()).encode())
        matrix, labels, queries = load_svmlight_file(content, zero_based=True, query_id=True)
    except (ValueError, OverflowError) as why:
        raise ValueError(
            f"The LIBSVM file cannot be read ({why}). Each line needs one number as its label, "
            "then index:value pairs with rising indices."
        ) from why
    check_shape(*matrix.shape, dense=False)
    used = np.unique(matrix.indices)
    kept = np.arange(0 if 0 in used else 1, matrix.shape[1])
    if 0 in used and (matrix[:, :1].toarray().ravel() == np.arange(1, len(rows) + 1)).all():
        kept = kept[1:]  # the rows of a precomputed kernel begin with their own numbers
    empty = len(kept) - len(used) if len(kept) - len(used) > _MOST_EMPTY_COLUMNS else 0
    kept = used if empty else kept
    # Columns are named by the file's own indices, so that two files always agree on them.
    block = SparseBlock([f"feature {index}" for index in kept], matrix[:, kept], True, empty)
    table = Table(["label"], [labels], np.array(list(rows)), "line", target="label", block=block)
    table.unnamed.add("label")
    if empty:
        table.notes.append(f"Left out {empty:,} columns that are zero in every row.")
    if len(queries):
        if len(queries) != len(rows):
            raise ValueError("Only some lines have a qid. Give one to each, or to none.")
        table.groups = table.add_column("qid", queries)
    return table
