"""Random search (Bergstra and Bengio 2012)."""

import numpy as np

from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner


class Random(Tuner):
    """Points drawn uniformly from the box."""

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        score(space.from_unit(rng.random((budget, space.dimensions))))
