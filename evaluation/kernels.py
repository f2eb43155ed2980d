"""The kernels. Each is a base matrix, a transform of it, and the axes of its parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.interface import Base, Formula, Transform

LOG2 = "log2_"
# Far beyond any useful value, and well inside what single precision can hold.
LARGEST_EXPONENT = 100

KernelFunction = Callable[[Any, Any], Any]


class Axis(NamedTuple):
    """A coordinate of a point. One named log2_X holds the exponent of the parameter X."""

    name: str
    low: float
    high: float
    integer: bool = False
    limits: tuple[float, float] = (-LARGEST_EXPONENT, LARGEST_EXPONENT)


def plain_name(axis: str) -> str:
    """The name under which users see an axis: `log2_C` is `C`."""
    return axis.removeprefix(LOG2)


@dataclass(frozen=True)
class Kernel:
    name: str
    formula: Formula
    axes: tuple[Axis, ...]
    # Makes, from gamma, the function that stands in where libsvm has no kernel of this name.
    make_function: Callable[[float], KernelFunction] | None = None
    # The axes suit rows whose usual distance, as the base measures it, is 2 to this power.
    log2_usual_distance: float = 5.0
    takes_scaled_columns: bool = True
    exports_dense: bool = False  # the function refuses sparse rows

    @property
    def is_precomputed(self) -> bool:
        return self.formula.base is Base.GIVEN and self.make_function is None

    @property
    def own_function(self) -> KernelFunction | None:
        """A user's function, whose values the engine is given."""
        if self.formula.base is Base.GIVEN and self.make_function:
            return self.make_function(1.0)
        return None

    def parameters(self, point: Any) -> dict[str, Any]:
        """The point in plain values."""
        return plain_parameters(self.axes, point)

    def arguments(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """The arguments of the `SVC` or `SVR` that has this kernel and these parameters."""
        if self.make_function is None:
            return {"kernel": self.name, "coef0": self.formula.coef0, **parameters}
        return {"kernel": self.make_function(parameters.get("gamma", 1.0)), **parameters}


def plain_parameters(axes: tuple[Axis, ...], point: Any) -> dict[str, Any]:
    return {
        plain_name(axis.name): round(value) if axis.integer else 2.0**value
        for axis, value in zip(axes, map(float, point), strict=False)
    }


def tanimoto_kernel(X: Any, Y: Any) -> np.ndarray:
    """x·z / (x·x + z·z − x·z): for bits, the share of those set in either that both have."""
    shared = dense(X @ Y.T).astype(float)
    either = _squares(X)[:, None] + _squares(Y) - shared
    return np.divide(shared, either, out=np.ones_like(shared), where=either > 0)


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def _squares(X: Any) -> np.ndarray:
    return np.asarray((X.multiply(X) if sparse.issparse(X) else X * X).sum(axis=1)).ravel()


def _laplacian(gamma: float) -> KernelFunction:
    from sklearn.metrics.pairwise import laplacian_kernel

    return partial(laplacian_kernel, gamma=gamma)


def _exponential(gamma: float) -> KernelFunction:
    from sklearn.gaussian_process.kernels import Matern

    return Matern(length_scale=1 / gamma, length_scale_bounds="fixed", nu=0.5)


def _without_gamma(function: KernelFunction, gamma: float) -> KernelFunction:
    return function


_PAPER_AXES = (Axis("log2_C", -2, 15), Axis("log2_gamma", -15, 3))
_C_ALONE = (Axis("log2_C", -5, 12),)
_GIVEN = Formula(Base.GIVEN, Transform.IDENTITY)

KERNELS = {
    kernel.name: kernel
    for kernel in (
        Kernel("rbf", Formula(Base.SQUARED_DISTANCE, Transform.DECAY), _PAPER_AXES),
        Kernel("linear", Formula(Base.DOT_PRODUCT, Transform.IDENTITY), (Axis("log2_C", -10, 7),)),
        Kernel(
            "poly",
            # Without the constant, an even degree could not tell x from -x.
            Formula(Base.DOT_PRODUCT, Transform.POWER, coef0=1.0),
            (
                Axis("log2_C", -5, 7),
                Axis("log2_gamma", -10, -2),
                Axis("degree", 2, 4, integer=True, limits=(1, 20)),
            ),
        ),
        Kernel("laplacian", Formula(Base.L1_DISTANCE, Transform.DECAY), _PAPER_AXES, _laplacian),
        Kernel(
            "exponential",
            Formula(Base.DISTANCE, Transform.DECAY),
            _PAPER_AXES,
            _exponential,
            exports_dense=True,
        ),
        Kernel(
            "tanimoto",
            Formula(Base.TANIMOTO, Transform.IDENTITY),
            _C_ALONE,
            partial(_without_gamma, tanimoto_kernel),
            log2_usual_distance=0.0,
            takes_scaled_columns=False,
        ),
        Kernel("precomputed", _GIVEN, _C_ALONE, log2_usual_distance=0.0),
    )
}


def find_kernel(kernel: str | Kernel | KernelFunction) -> Kernel:
    """A kernel by name, or a function of two matrices of rows that gives their kernel matrix."""
    if isinstance(kernel, Kernel):
        return kernel
    if callable(kernel):
        name = getattr(kernel, "__name__", type(kernel).__name__)
        return Kernel(
            name, _GIVEN, _C_ALONE, partial(_without_gamma, kernel), log2_usual_distance=0.0
        )
    if kernel not in KERNELS:
        raise ValueError(f"Unknown kernel {kernel!r}. Choose from {', '.join(KERNELS)}.")
    return KERNELS[kernel]


def make_svc(kernel: str | KernelFunction, point: Any, class_weight: Any = None) -> Any:
    """The unfitted `SVC` that the engine reproduces at this point."""
    from sklearn.svm import SVC

    found = find_kernel(kernel)
    # Without a random_state, `fit` draws from NumPy's global generator.
    return SVC(
        class_weight=class_weight, random_state=0, **found.arguments(found.parameters(point))
    )
