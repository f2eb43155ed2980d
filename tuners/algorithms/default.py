"""No tuning: the baseline that every search has to beat."""

from dataclasses import replace

import numpy as np

from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner


class Default(Tuner):
    """The default setting alone: C = 1, gamma = 1 / features."""

    stops_early = True

    def settle_space(self, space: Space) -> Space:
        # Clipped into a narrow box, the default would be some other setting.
        low, high = np.minimum(space.low, space.default), np.maximum(space.high, space.default)
        return replace(space, low=low, high=high)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        score(space.default)
