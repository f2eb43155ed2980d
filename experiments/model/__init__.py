"""Tune one data set: the `TunedSVC` estimator, and the twins of `svmtune tune` and `predict`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from svmtune.experiments.model.estimator import TunedSVC
    from svmtune.experiments.model.model import Model, load_model
    from svmtune.experiments.model.prediction import predict
    from svmtune.experiments.model.result import TuneResult
    from svmtune.experiments.model.workflow import tune

__all__ = ["Model", "TuneResult", "TunedSVC", "load_model", "predict", "tune"]

# Loaded on first use: predicting needs no engine, and the estimator needs no report.
_HOMES = {
    "Model": "model",
    "TuneResult": "result",
    "TunedSVC": "estimator",
    "load_model": "model",
    "predict": "prediction",
    "tune": "workflow",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
