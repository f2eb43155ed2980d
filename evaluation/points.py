"""What the coordinates of a point mean: the kernel's axes, the task's, then the columns'."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Setting
from svmtune.evaluation.kernels import LOG2, Axis, plain_name, plain_parameters

FEATURE_SEARCHES = ("mask", "weights", "filter")
ON_FROM = 0.5
_UNTUNED = {"log2_C": 0.0, "degree": 3.0, "log2_epsilon": math.log2(0.1)}


@dataclass(frozen=True)
class Coordinates:
    """`features` adds a switch or a weight for each column, or how many of the best to keep."""

    svm_axes: tuple[Axis, ...]
    columns: int
    features: str | None = None

    def __post_init__(self) -> None:
        if self.features not in (None, *FEATURE_SEARCHES):
            raise ValueError(
                f"Unknown features {self.features!r}. Choose from {', '.join(FEATURE_SEARCHES)}."
            )

    @cached_property
    def axes(self) -> tuple[Axis, ...]:
        if self.features is None:
            return self.svm_axes
        if self.features == "filter":
            return (*self.svm_axes, Axis("log2_k", 0, math.log2(self.columns)))
        switches = (Axis(f"column_{place + 1}", 0, 1) for place in range(self.columns))
        return (*self.svm_axes, *switches)

    def default(self, log2_gamma: float) -> np.ndarray:
        """libsvm's untuned setting at this gamma, with all columns."""
        known = _UNTUNED | {"log2_gamma": log2_gamma}
        return np.array([known.get(axis.name, axis.high) for axis in self.axes], dtype=float)

    def parameters(self, point: Any) -> dict[str, Any]:
        return plain_parameters(self.svm_axes, point)

    def factors(self, points: Any) -> np.ndarray:
        """What each column is multiplied by. A filter's columns stand in order, best first."""
        values = np.asarray(points, dtype=float)[..., len(self.svm_axes) :]
        if self.features is None:
            return np.ones((*values.shape[:-1], self.columns))
        if self.features == "filter":
            return (np.arange(self.columns) < np.maximum(np.rint(np.exp2(values)), 1)).astype(float)
        return (values >= ON_FROM).astype(float) if self.features == "mask" else values.clip(0, 1)

    def settings(self, points: Any) -> list[Setting]:
        points = np.asarray(points, dtype=float)
        if points.shape == (0,):
            return []
        if points.ndim not in (1, 2) or points.shape[-1] != len(self.axes):
            raise ValueError(
                f"A point is ({self._describe()}), so the shape {points.shape} is wrong."
            )
        points = points.reshape(-1, len(self.axes))
        # Plain floats: for one point, each NumPy call would cost as much as a small fit.
        settings = list(map(self._setting, points[:, : len(self.svm_axes)].tolist()))
        if self.features is None:
            return settings
        if np.isnan(points).any():
            raise ValueError("A point holds NaN where a column's value from 0 to 1 belongs.")
        factors = self.factors(points)
        return [
            setting if is_plain else Setting(*setting[:-1], own.tobytes())
            for setting, own, is_plain in zip(
                settings, factors, (factors == 1).all(axis=1).tolist(), strict=True
            )
        ]

    @cached_property
    def _readers(self) -> list[tuple[int, float, float, bool]]:
        """For each axis: its field of a `Setting`, its limits, and whether it is an exponent."""
        return [
            (Setting._fields.index(plain_name(axis.name)), *axis.limits, axis.name.startswith(LOG2))
            for axis in self.svm_axes
        ]

    def _setting(self, point: list[float]) -> Setting:
        fields: list[Any] = list(_BLANK)
        for (field, low, high, is_exponent), value in zip(self._readers, point, strict=True):
            if not low <= value <= high:
                kind = "The exponent of " if is_exponent else "The "
                raise ValueError(
                    f"The point {point} is out of range. {kind}{Setting._fields[field]} runs from "
                    f"{low} to {high}, and a point is ({self._describe()})."
                )
            fields[field] = 2.0**value if is_exponent else round(value)
        return Setting._make(fields)

    def _describe(self) -> str:
        names = [axis.name for axis in self.axes[: len(self.svm_axes) + 1]]
        if self.features in ("mask", "weights"):
            names[-1] = f"then a value for each of the {self.columns} columns"
        return ", ".join(names)


_BLANK = Setting(C=1.0)
