"""How a population follows the budget."""

import math
from dataclasses import dataclass
from typing import ClassVar

from svmtune.tuners.tuner import Tuner, require_count

# The power law through Mantovani et al.'s two settings: 20 at a budget of 200, and 100 at 2500.
_GROWTH = math.log(100 / 20) / math.log(2500 / 200)
_FEWEST_GENERATIONS = 5


@dataclass(frozen=True)
class PopulationTuner(Tuner):
    """A tuner that scores one whole generation at a time."""

    population: int | None = None

    smallest_population: ClassVar[int] = 2

    def __post_init__(self) -> None:
        if self.population is not None:
            require_count("population", self.population, self.smallest_population)

    def plan(self, budget: int) -> tuple[int, int]:
        """The population, and the number of generations. The budget may cut the last one short."""
        fitted = min(round(20 * (budget / 200) ** _GROWTH), 100, budget // _FEWEST_GENERATIONS)
        size = self.population or max(fitted, 4, self.smallest_population)
        return size, math.ceil(budget / size)
