"""LIBSVM files: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from svmtune.evaluation.data.limits import check_shape
from svmtune.evaluation.data.table import SparseBlock, Table

_PAIR = re.compile(r"\d+:[-+.\deE]+(\s|$)")
_LINE = re.compile(r"([-+.,\deE]+\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+(\s+|$))+(#.*)?")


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
        matrix, labels = load_svmlight_file(content, zero_based=True)
    except (ValueError, OverflowError) as why:
        raise ValueError(
            f"The LIBSVM file cannot be read ({why}). Each line needs one number as its label, "
            "then index:value pairs with rising indices."
        ) from why
    check_shape(*matrix.shape, dense=False)
    # Columns are named by the file's own indices, so that two files always agree on them.
    first = 0 if (matrix.indices == 0).any() else 1
    names = [f"feature {index}" for index in range(first, matrix.shape[1])]
    block = SparseBlock(names, matrix[:, first:], open_ended=True)
    return Table(["label"], [labels], np.array(list(rows)), "line", target="label", block=block)
