"""The default tuner."""

import numpy as np

from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner


class Auto(Tuner):
    """Spreads a first batch, refines where smoothed scores are high, and picks a smoothed best."""

    def search(
        self, score: Score, space: Space, budget: int, rng: np.random.Generator
    ) -> np.ndarray:
        unit = rng.random(((budget + 1) // 2, space.dimensions))
        scores = score(space.from_unit(unit))
        for size in (budget // 4, budget // 2 - budget // 4):
            best = unit[np.argsort(-scores, kind="stable")[:4]]
            near = best[np.arange(size) % len(best)] + rng.normal(0, 0.08, (size, unit.shape[1]))
            near = np.clip(near, 0, 1)
            unit, scores = np.vstack([unit, near]), np.append(scores, score(space.from_unit(near)))
        top = np.argsort(-scores, kind="stable")[:10]
        weights = np.exp(-((unit[top, None] - unit) ** 2).sum(axis=2) / (2 * 0.04**2))
        return space.from_unit(unit[top[np.argmax(weights @ scores / weights.sum(axis=1))]])
