"""Tune SVMs fast, and compare ways of tuning them."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `svmtune --help` does not wait for scikit-learn and Numba.
_HOMES = {
    "SearchOver": "svmtune.tuners",
    "Space": "svmtune.tuners",
    "Tuner": "svmtune.tuners",
    "check_tuner": "svmtune.tuners",
    "load_dataset": "svmtune.evaluation.data",
    "compare": "svmtune.experiments.study",
    "load_study": "svmtune.experiments.study",
    "report": "svmtune.experiments.reporting",
    "TunedSVC": "svmtune.experiments.tuning",
    "load_model": "svmtune.experiments.tuning",
    "predict": "svmtune.experiments.tuning",
    "tune": "svmtune.experiments.tuning",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'svmtune' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
