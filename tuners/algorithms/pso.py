"""Standard PSO 2007 on pyswarms' backend.

It follows the R package pso (Bendtsen), which Mantovani et al. (2015) used, in its vectorised
form: the whole swarm moves, and then the whole swarm is scored.
"""

import logging.config
import math
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType, SimpleNamespace

import numpy as np

from svmtune.tuners.algorithms.isolation import with_globals
from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, require_between, require_count


def _import_backend() -> ModuleType:
    """Import pyswarms without letting it replace the root log handlers and create report.log.

    Its optimisers, topologies and handlers do the same when constructed, so none is used here.
    """
    configure = logging.config.dictConfig
    logging.config.dictConfig = lambda config: None
    try:
        return import_module("pyswarms.backend")
    finally:
        logging.config.dictConfig = configure


backend = _import_backend()


@dataclass(frozen=True)
class PSO(PopulationTuner):
    """Particle swarm: SPSO 2007, with random informants."""

    inertia: float = 1 / (2 * math.log(2))
    cognitive: float = 0.5 + math.log(2)
    social: float = 0.5 + math.log(2)
    informants: int = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("informants", self.informants, 1)
        for name in ("inertia", "cognitive", "social"):
            require_between(name, getattr(self, name), 0, 10)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, iterations = self.plan(budget)
        start, aim = rng.random((2, size, space.dimensions))
        swarm = backend.Swarm(
            position=start,
            velocity=(aim - start) / 2,
            options={"w": self.inertia, "c1": self.cognitive, "c2": self.social},
            pbest_pos=start.copy(),
            pbest_cost=np.full(size, np.inf),
        )
        compute_velocity = with_globals(backend.compute_velocity, np=SimpleNamespace(random=rng))
        links = self._draw_links(size, rng)
        for _ in range(iterations):
            record = swarm.pbest_cost.min()
            swarm.current_cost = -score(space.from_unit(swarm.position))
            swarm.pbest_pos, swarm.pbest_cost = backend.compute_pbest(swarm)
            if swarm.pbest_cost.min() >= record:
                links = self._draw_links(size, rng)

            guide = np.where(links, swarm.pbest_cost, np.inf).argmin(axis=1)
            # A particle that is its own best informant has no social term: aim it at itself.
            alone = (guide == np.arange(size))[:, None]
            swarm.best_pos = np.where(alone, swarm.position, swarm.pbest_pos[guide])
            swarm.velocity = compute_velocity(swarm, None, lambda velocity, *_, **__: velocity)
            unbounded = backend.compute_position(swarm, None, None)
            swarm.position = np.clip(unbounded, 0, 1)
            swarm.velocity[swarm.position != unbounded] = 0

    def _draw_links(self, size: int, rng: np.random.Generator) -> np.ndarray:
        """Entry (i, j) says whether particle j informs particle i."""
        links = rng.random((size, size)) < 1 - (1 - 1 / size) ** self.informants
        np.fill_diagonal(links, True)
        return links
