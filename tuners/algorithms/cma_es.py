"""CMA-ES with restarts that double the population (Auger and Hansen 2005), on the cmaes package."""

from dataclasses import dataclass

import numpy as np
from cmaes import CMA, SepCMA

from svmtune.tuners.scores import Scale
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner, require_between, require_count

# Beyond this, decomposing the covariance takes longer than the SVMs do, and a budget of thousands
# cannot learn it anyway. Only its diagonal is then adapted (Ros and Hansen 2008).
_MOST_CORRELATED_AXES = 300


@dataclass(frozen=True)
class CMAES(Tuner):
    """CMA-ES from the centre, restarted with twice the population when it converges."""

    population: int | None = None  # None is the method's own 4 + 3 ln(dimensions)
    sigma: float = 0.25  # the first step size, as a share of each axis

    def __post_init__(self) -> None:
        require_between("sigma", self.sigma, 0.001, 1)
        if self.population is not None:
            require_count("population", self.population, 4)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        mean, size = np.full(space.dimensions, 0.5), self.population
        kind = CMA if space.dimensions <= _MOST_CORRELATED_AXES else SepCMA
        scale = Scale()
        while True:  # until score raises SearchOver
            strategy = kind(mean, self.sigma, seed=int(rng.integers(2**32)), population_size=size)
            while not strategy.should_stop():
                members = np.array([strategy.ask() for _ in range(strategy.population_size)])
                # Mirror at the bounds: the library's redrawing rarely succeeds in many dimensions.
                inside = np.abs((members + 1) % 2 - 1)
                scores = score(space.from_unit(inside))
                costs = -scores / scale.unit(scores.tolist())  # the library's tolerance is absolute
                strategy.tell(list(zip(members, costs.tolist(), strict=True)))
            mean, size = rng.random(space.dimensions), 2 * strategy.population_size
