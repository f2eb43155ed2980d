"""Resampling procedures: they turn labels and groups into row indices, and do nothing else."""

from svmtune.evaluation.resampling.names import (
    NAMED_PROCEDURES,
    UnsuitableProcedure,
    check_procedure,
)
from svmtune.evaluation.resampling.seeds import derive_seed
from svmtune.evaluation.resampling.splits import make_splits, single_cv

__all__ = [
    "NAMED_PROCEDURES",
    "UnsuitableProcedure",
    "check_procedure",
    "derive_seed",
    "make_splits",
    "single_cv",
]
