"""Differential evolution (Storn and Price 1997), on SciPy."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import differential_evolution

from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, require_between

_STRATEGIES = tuple(
    base + crossing
    for base in ("best1", "rand1", "randtobest1", "currenttobest1", "best2", "rand2")
    for crossing in ("bin", "exp")
)


@dataclass(frozen=True)
class DE(PopulationTuner):
    """Differential evolution, restarted when a whole generation scores the same."""

    strategy: str = "best1bin"
    mutation: float | None = None  # None draws it from 0.5 to 1 for each generation, as SciPy does
    recombination: float = 0.7

    smallest_population = 5

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("recombination", self.recombination, 0, 1)
        if self.mutation is not None:
            require_between("mutation", self.mutation, 0, 1.99)
        if self.strategy not in _STRATEGIES:
            raise ValueError(
                f"strategy must be one of {', '.join(_STRATEGIES)}, not {self.strategy!r}."
            )

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, generations = self.plan(budget)
        if self.strategy.startswith("rand2"):
            size = max(size, 6)  # it mixes five members besides the one that it may replace
        while True:  # until score raises SearchOver
            differential_evolution(
                lambda columns: -score(space.from_unit(columns.T)),
                bounds=[(0, 1)] * space.dimensions,
                init=rng.random((size, space.dimensions)),
                strategy=self.strategy,
                mutation=(0.5, 1) if self.mutation is None else self.mutation,
                recombination=self.recombination,
                maxiter=generations,
                tol=1e-12,
                polish=False,
                vectorized=True,
                updating="deferred",
                seed=rng,
            )
