"""The simplex method of Nelder and Mead (1965), on SciPy."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from svmtune.tuners.scores import Scale
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner, require_between, require_few_axes


@dataclass(frozen=True)
class NelderMead(Tuner):
    """Nelder-Mead from the default setting, restarted at random points when it converges."""

    # The first simplex's edge, as a share of each axis. A small one would sit on one plateau.
    step: float = 0.25

    def __post_init__(self) -> None:
        require_between("step", self.step, 0.01, 0.5)

    def settle_space(self, space: Space) -> Space:
        return require_few_axes(
            self, space, 1000, "it scores a point for each before its first step"
        )

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        start, scale = space.to_unit(space.default), Scale()

        def cost(unit: np.ndarray) -> float:
            value = score(space.from_unit(unit))
            return -value / scale.unit([value])  # SciPy's tolerance is absolute

        while True:  # until score raises SearchOver
            inwards = np.diag(np.where(start < 0.5, self.step, -self.step))
            minimize(
                cost,
                start,
                method="Nelder-Mead",
                bounds=[(0, 1)] * space.dimensions,
                options={"initial_simplex": np.vstack([start, start + inwards]), "xatol": 1e-3},
            )
            start = rng.random(space.dimensions)
