"""What a tuner is: one method, and the options it was made with."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from svmtune.tuners.space import Space

# One point gives a float; an (m, d) array gives an array of m floats.
Score = Callable[[ArrayLike], Any]

# Named, not imported, so that a tuner's library loads only when that tuner is used.
BUILT_IN = {
    "auto": "svmtune.tuners.algorithms.auto:Auto",
    "cmaes": "svmtune.tuners.algorithms.cma_es:CMAES",
    "de": "svmtune.tuners.algorithms.de:DE",
    "default": "svmtune.tuners.algorithms.default:Default",
    "eda": "svmtune.tuners.algorithms.eda:EDA",
    "ga": "svmtune.tuners.algorithms.ga:GA",
    "grid": "svmtune.tuners.algorithms.grid:Grid",
    "gwo": "svmtune.tuners.algorithms.gwo:GWO",
    "hho": "svmtune.tuners.algorithms.hho:HHO",
    "nelder-mead": "svmtune.tuners.algorithms.nelder_mead:NelderMead",
    "optuna": "svmtune.tuners.algorithms.optuna_samplers:Optuna",
    "pso": "svmtune.tuners.algorithms.pso:PSO",
    "random": "svmtune.tuners.algorithms.random_search:Random",
    "sobol": "svmtune.tuners.algorithms.sobol:Sobol",
    "tpe": "svmtune.tuners.algorithms.optuna_samplers:TPE",
    "woa": "svmtune.tuners.algorithms.woa:WOA",
}
_BUILT_IN_NAMES = {home: name for name, home in BUILT_IN.items()}


class Tuner(ABC):
    """A way of proposing points. Write `search`; take any options as constructor arguments."""

    # True if leaving part of the budget unspent is by design, as with a listed grid.
    stops_early: bool = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        # Kept here, so that a subclass need not store its options in any particular way.
        tuner = super().__new__(cls)
        vars(tuner)["_constructor_arguments"] = (args, kwargs)
        return tuner

    def __init__(self) -> None:  # noqa: B027 (with __new__ above, object's would accept anything)
        pass

    @abstractmethod
    def search(
        self, score: Score, space: Space, budget: int, rng: np.random.Generator
    ) -> ArrayLike | None:
        """Call `score` on up to `budget` points of `space`. Higher is better.

        Draw all randomness from `rng`. Return nothing to make the best point the result, or
        return one of the scored points to choose that instead.
        """

    def settle_space(self, space: Space) -> Space:
        """The box to search, for a tuner that brings points of its own.

        It is asked before any work, so this is also where to refuse a space, with a ValueError.
        """
        return space


def tuner_name(tuner: Tuner | type[Tuner]) -> str:
    """A built-in's name on the command line; for any other tuner, the name of its class."""
    kind = tuner if isinstance(tuner, type) else type(tuner)
    return _BUILT_IN_NAMES.get(f"{kind.__module__}:{kind.__name__}", kind.__name__)


def default_options(kind: type[Tuner]) -> dict[str, Any]:
    """The constructor arguments that have a default, with that default."""
    parameters = inspect.signature(kind.__init__).parameters.values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}


def tuner_options(tuner: Tuner) -> dict[str, Any]:
    """The arguments that the tuner was made with, defaults included."""
    args, kwargs = vars(tuner)["_constructor_arguments"]
    signature = inspect.signature(tuner.__init__)  # type: ignore[misc]
    options = default_options(type(tuner))
    for name, value in signature.bind(*args, **kwargs).arguments.items():
        gathered = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
        options.update(value if gathered else {name: value})
    return options


def require_count(name: str, value: Any, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_few_axes(tuner: Tuner, space: Space, most: int, reason: str) -> Space:
    if space.dimensions > most:
        raise ValueError(
            f"Tuner {tuner_name(tuner)} takes at most {most} axes, and this search has "
            f"{space.dimensions}: {reason}. Use ga, pso, gwo or random."
        )
    return space


def require_between(name: str, value: Any, low: float, high: float) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}.")
