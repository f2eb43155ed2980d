"""Turn a user's table into numbers for a kernel, by steps learnt on training rows alone."""

from svmtune.evaluation.preprocessing.coding import as_table, text_columns
from svmtune.evaluation.preprocessing.steps import (
    BUILT_IN_STEPS,
    SCALINGS,
    Steps,
    explained_shares,
    read_steps,
)

__all__ = [
    "BUILT_IN_STEPS",
    "SCALINGS",
    "Steps",
    "as_table",
    "explained_shares",
    "read_steps",
    "text_columns",
]
