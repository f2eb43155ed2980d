"""Quasi-random search, on SciPy."""

import numpy as np
from scipy.stats import qmc

from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner, require_few_axes


class Sobol(Tuner):
    """A scrambled Sobol sequence: random search without gaps and clumps."""

    def settle_space(self, space: Space) -> Space:
        return require_few_axes(self, space, qmc.Sobol.MAXDIM, "SciPy's tables end there")

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        sequence = qmc.Sobol(space.dimensions, seed=int(rng.integers(2**32)))
        # SciPy warns unless it is asked for a power of two.
        score(space.from_unit(sequence.random_base2((budget - 1).bit_length())[:budget]))
