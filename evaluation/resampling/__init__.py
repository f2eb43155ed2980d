"""Resampling procedures: they turn labels and groups into row indices, and do nothing else."""

from svmtune.evaluation.resampling.names import (
    NAMED_PROCEDURES,
    PROCEDURES_IN_TIME,
    UnsuitableProcedure,
    check_procedure,
)
from svmtune.evaluation.resampling.sampling import Split
from svmtune.evaluation.resampling.seeds import derive_seed
from svmtune.evaluation.resampling.splits import default_procedure, make_splits, single_cv

__all__ = [
    "NAMED_PROCEDURES",
    "PROCEDURES_IN_TIME",
    "Split",
    "UnsuitableProcedure",
    "check_procedure",
    "default_procedure",
    "derive_seed",
    "make_splits",
    "single_cv",
]
