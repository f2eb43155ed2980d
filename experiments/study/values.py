"""Check the value of a setting, in any form that a flag, a file or Python gives it."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from svmtune.evaluation.resampling import check_procedure
from svmtune.experiments.procedure.recipe import AUTO, read_class_weight
from svmtune.tuners import split_specs
from svmtune.tuners.tuner import require_count

_CHOICES = {
    "protocol": ("single-cv", "nested"),
    "engine": ("fast", "sklearn"),
    "rank_by": ("test", "validation"),
    "scaling": (AUTO, "standard", "ranks", "none"),
    "features": ("mask", "weights"),
}
_LEAST = {"repeats": 1, "seed": 0, "folds": 3, "min_rows": 0, "min_class_rows": 0}
_SWITCHES = ("binarise", "blend", "check", "higher_is_better", "lower_is_better")


def checked(key: str, value: Any) -> Any:
    """The value in the one form that the rest of the study expects."""
    if key in _CHOICES and value not in _CHOICES[key]:
        raise ValueError(f"Unknown {key} {value!r}. Choose from {', '.join(_CHOICES[key])}.")
    match key:
        case _ if key in _LEAST:
            require_count(key, value, _LEAST[key])
            return int(value)
        case "tuners":
            if isinstance(value, Mapping):
                return [{name: spec} for name, spec in value.items()] or _listed(key, [])
            return _listed(key, split_specs(value) if isinstance(value, str) else value)
        case "budget":
            return [_budget(each) for each in _listed(key, value)]
        case "kernel" | "also":
            return _listed(key, value)
        case "resampling":
            return [_procedure(each) for each in _listed(key, value)]
        case "outer":
            return _procedure(value)
        case "baseline":
            return str(value)
        case _ if key in _SWITCHES and not isinstance(value, bool):
            raise ValueError(f"{key} is true or false, not {value!r}.")
        case "tie" | "threshold" | "time_limit":
            is_number = isinstance(value, Real) and 0 <= float(value) < np.inf
            if not is_number or (key == "time_limit" and not value):
                least = "above 0" if key == "time_limit" else "from 0 up"
                raise ValueError(f"{key} must be a number {least}, not {value!r}.")
            return float(value)
        case "size_penalty" if not (isinstance(value, Real) and 0 <= float(value) < 1):
            raise ValueError(f"size_penalty is a number from 0 to below 1, not {value!r}.")
        case "size_penalty":
            return float(value)
        case "class_weight" if isinstance(value, str):
            return read_class_weight(value)
        case "class_weight" if isinstance(value, Mapping):  # a study file has text keys only
            return {str(label): weight for label, weight in value.items()}
        case "positive":
            return str(value)
        case "preprocess" if value == "none":
            return None
        case "per_kernel":
            return _per_kernel(value)
    return value


def _listed(key: str, value: Any) -> list[Any]:
    if isinstance(value, str):
        value = [part.strip() for part in value.split(",") if part.strip()]
    values = list(value) if isinstance(value, list | tuple | range | np.ndarray) else [value]
    if not values:
        raise ValueError(f"The list for {key} is empty. Give at least one.")
    return values


def _budget(value: Any) -> int | str:
    if value == AUTO:
        return AUTO
    value = int(value) if isinstance(value, str) and value.isdecimal() else value
    require_count("A budget", value, 1)
    return int(value)


def _procedure(value: Any) -> Any:
    if str(value).isdecimal():
        return check_procedure(f"kf{value}").folds
    if isinstance(value, str):
        return check_procedure(value).name
    if not hasattr(value, "split"):
        raise ValueError(
            "In a study, a resampling procedure is a name such as kf5, or a scikit-learn splitter."
        )
    return value


def _per_kernel(tables: Any) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, Mapping) or not all(
        isinstance(own, Mapping) and own.keys() <= {"budget", "space"} for own in tables.values()
    ):
        raise ValueError("per_kernel gives each kernel a table with a budget, a space or both.")
    return {
        kernel: {key: checked(key, value) for key, value in own.items()}
        for kernel, own in tables.items()
    }
