"""The kernels, their search spaces, and the `SVC` that a point stands for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from svmtune.evaluation.engine.interface import Setting

# Far beyond any useful value, and well inside what single precision can hold.
LARGEST_EXPONENT = 100
LARGEST_DEGREE = 20


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    integer: bool = False


@dataclass(frozen=True)
class Kernel:
    name: str
    axes: tuple[Axis, ...]
    coef0: float = 0.0

    def setting(self, point: Sequence[float]) -> Setting:
        limit = LARGEST_EXPONENT
        if not (-limit <= point[0] <= limit and (len(point) < 2 or -limit <= point[1] <= limit)):
            raise ValueError(
                f"The point {[float(value) for value in point]} is out of range. Points hold "
                f"exponents, as in (log2 C, log2 gamma), from -{limit} to {limit}."
            )
        if len(point) < 3:
            return Setting(2.0 ** point[0], 2.0 ** point[1] if len(point) == 2 else 1.0)
        if not 1 <= point[2] <= LARGEST_DEGREE:
            raise ValueError(f"The degree must be from 1 to {LARGEST_DEGREE}, not {point[2]:g}.")
        return Setting(2.0 ** point[0], 2.0 ** point[1], round(point[2]))

    def parameters(self, point: Iterable[float]) -> dict[str, Any]:
        """The point as arguments of `SVC`."""
        values = self.setting([float(value) for value in point])
        return dict(zip(("C", "gamma", "degree")[: len(self.axes)], values, strict=False))

    def default(self, features: int) -> tuple[float, ...]:
        """libsvm's defaults: C = 1, gamma = 1 / features, degree 3."""
        return (0.0, -math.log2(features), 3.0)[: len(self.axes)]


KERNELS = {
    kernel.name: kernel
    for kernel in (
        Kernel("rbf", (Axis("log2_C", -2, 15), Axis("log2_gamma", -15, 3))),
        Kernel("linear", (Axis("log2_C", -10, 7),)),
        # (gamma x·z + 1)^degree. Without the constant, an even degree could not tell x from -x.
        Kernel(
            "poly",
            (Axis("log2_C", -5, 7), Axis("log2_gamma", -10, -2), Axis("degree", 2, 4, True)),
            coef0=1.0,
        ),
    )
}


def find_kernel(name: str) -> Kernel:
    if name not in KERNELS:
        raise ValueError(f"Unknown kernel {name!r}. Choose from {', '.join(KERNELS)}.")
    return KERNELS[name]


def make_svc(kernel: str, point: Iterable[float], class_weight: Any = None) -> Any:
    """The unfitted `SVC` that the engine reproduces at this point."""
    from sklearn.svm import SVC

    found = find_kernel(kernel)
    parameters = found.parameters(point)
    # Without a random_state, `fit` draws from NumPy's global generator.
    return SVC(
        kernel=kernel, coef0=found.coef0, class_weight=class_weight, random_state=0, **parameters
    )
