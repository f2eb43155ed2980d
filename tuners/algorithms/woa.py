"""The whale optimisation algorithm (Mirjalili and Lewis 2016).

Like `gwo`, it moves in the space's own coordinates. The paper writes A and C as vectors, but tests
|A| < 1; as in the authors' code, each whale draws one number for each. Equation numbers are the
paper's.
"""

from dataclasses import dataclass

import numpy as np

from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, require_between


@dataclass(frozen=True)
class WOA(PopulationTuner):
    """Whale optimisation: each whale encircles the best point or a random whale, or spirals in."""

    spiral: float = 1.0  # b, the shape of the logarithmic spiral

    def __post_init__(self) -> None:
        super().__post_init__()
        require_between("spiral", self.spiral, 0, 10)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, generations = self.plan(budget)
        whales = space.from_unit(rng.random((size, space.dimensions)))
        prey, record = whales[0], -np.inf
        for generation in range(generations):
            scores = score(whales)
            if scores.max() > record:
                prey, record = whales[scores.argmax()], scores.max()

            spent = generation / generations
            r1, r2, r3, p = rng.random((4, size, 1))
            A, C = 2 * (1 - spent) * (2 * r1 - 1), 2 * r2  # 2.3 and 2.4
            # As in the authors' code, each axis follows a random whale of its own, and the
            # spiral's parameter reaches from 1 down to -1 at first, and down to -2 at the end.
            others = np.take_along_axis(whales, rng.integers(size, size=whales.shape), axis=0)
            turn = 1 - (2 + spent) * r3
            aim = np.where(np.abs(A) < 1, prey, others)
            encircling = aim - A * np.abs(C * aim - whales)  # 2.2 and 2.8
            spiral = np.exp(self.spiral * turn) * np.cos(2 * np.pi * turn)
            spiralling = prey + spiral * np.abs(prey - whales)  # 2.5
            whales = np.clip(np.where(p < 0.5, encircling, spiralling), space.low, space.high)
