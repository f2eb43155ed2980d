"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis 2014).

Its steps scale with the leaders' distance from the origin, so it moves in the space's own
coordinates, as published, and not in the unit cube. Equation numbers are the paper's.
"""

from dataclasses import dataclass

import numpy as np

from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score

_LEADERS = 3  # alpha, beta and delta


@dataclass(frozen=True)
class GWO(PopulationTuner):
    """Grey wolf optimiser: the pack closes in on the three best points so far."""

    smallest_population = _LEADERS

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, generations = self.plan(budget)
        wolves = space.from_unit(rng.random((size, space.dimensions)))
        leaders, records = wolves[:0], np.empty(0)
        for generation in range(generations):
            seen, scores = np.vstack([leaders, wolves]), np.append(records, score(wolves))
            best = np.argsort(-scores, kind="stable")[:_LEADERS]
            leaders, records = seen[best], scores[best]

            a = 2 * (1 - generation / generations)
            r1, r2 = rng.random((2, _LEADERS, *wolves.shape))
            distances = np.abs(2 * r2 * leaders[:, None] - wolves)  # 3.4 and 3.5
            aims = leaders[:, None] - a * (2 * r1 - 1) * distances  # 3.3 and 3.6
            wolves = np.clip(aims.mean(axis=0), space.low, space.high)  # 3.7
