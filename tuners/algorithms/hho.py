"""Harris hawks optimisation (Heidari et al. 2019).

Like `gwo`, it moves in the space's own coordinates. All hawks move at once, and those whose first
dive fails then dive again. So generations vary in cost, and the rabbit's energy falls with the
budget spent. Equation numbers are the paper's.
"""

import math
from dataclasses import dataclass

import numpy as np

from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score

_BETA = 1.5
_SIGMA = (
    math.gamma(1 + _BETA)
    * math.sin(math.pi * _BETA / 2)
    / (math.gamma((1 + _BETA) / 2) * _BETA * 2 ** ((_BETA - 1) / 2))
) ** (1 / _BETA)


@dataclass(frozen=True)
class HHO(PopulationTuner):
    """Harris hawks optimisation: the hawks perch, then besiege the best point and dive at it."""

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, _ = self.plan(budget)
        hawks = space.from_unit(rng.random((size, space.dimensions)))
        scores, spent = score(hawks), size
        rabbit, record = hawks[0], -np.inf
        while spent < budget:
            if scores.max() > record:
                rabbit, record = hawks[scores.argmax()], scores.max()
            moves, dives = _move(hawks, rabbit, 1 - spent / budget, space, rng)
            moved = np.clip(moves, space.low, space.high)
            new = score(moved)

            again = dives & (new <= scores)
            if again.any():
                flights = moved[again] + _levy_steps(moved[again].shape, rng)  # 8 and 13
                moved[again] = np.clip(flights, space.low, space.high)
                new[again] = score(moved[again])
            stays = dives & (new <= scores)  # 10 and 11: a dive is kept only if it gains
            hawks, scores = np.where(stays[:, None], hawks, moved), np.where(stays, scores, new)
            spent += size + int(again.sum())


def _move(
    hawks: np.ndarray, rabbit: np.ndarray, left: float, space: Space, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Where each hawk goes, and whether it dives. `left` is the unspent share of the budget."""
    chance, r0, r1, r2, r5 = rng.random((5, len(hawks), 1))
    energy = 2 * (2 * r0 - 1) * left  # 3
    jumped = 2 * (1 - r5) * rabbit
    other, centre = hawks[rng.integers(len(hawks), size=len(hawks))], hawks.mean(axis=0)
    exploring, soft, calm = np.abs(energy) >= 1, np.abs(energy) >= 0.5, chance >= 0.5
    cases = [
        (exploring & calm, other - r1 * np.abs(other - 2 * r2 * hawks)),  # 1
        (exploring, rabbit - centre - r1 * (space.low + r2 * (space.high - space.low))),  # 1
        (calm & soft, rabbit - hawks - energy * np.abs(jumped - hawks)),  # 4
        (calm, rabbit - energy * np.abs(rabbit - hawks)),  # 6
        (soft, rabbit - energy * np.abs(jumped - hawks)),  # 7
    ]
    hard_dive = rabbit - energy * np.abs(jumped - centre)  # 12
    applies, moves = zip(*cases, strict=True)
    return np.select(applies, moves, hard_dive), (~exploring & ~calm).ravel()


def _levy_steps(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    u, v = rng.standard_normal((2, *shape))
    return rng.random(shape) * 0.01 * _SIGMA * u / np.abs(v) ** (1 / _BETA)  # 9
