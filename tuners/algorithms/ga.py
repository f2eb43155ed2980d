"""A real-valued genetic algorithm on DEAP's operators.

It follows the R package GA (Scrucca 2013), as Mantovani et al. (2015) set it up. R scores only
the individuals that changed; here every member of every generation counts against the budget, as
the paper counts, and the unchanged ones are answered from memory. The search is the same.
"""

import random
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import numpy as np
from deap import algorithms, base, tools

from svmtune.tuners.algorithms.isolation import with_globals
from svmtune.tuners.algorithms.population import PopulationTuner
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, require_between, require_count


class _Fitness(base.Fitness):
    weights = (1.0,)

    def __init__(self, wvalues: tuple[float, ...]) -> None:
        # DEAP's constructor checks the weights each time, which would double the cost of a clone.
        self.wvalues = wvalues


class _Individual(list[float]):
    __slots__ = ("fitness",)

    def __init__(self, genes: Iterable[float], wvalues: tuple[float, ...] = ()) -> None:
        self.extend(genes)
        self.fitness = _Fitness(wvalues)

    def clone(self) -> "_Individual":
        return _Individual(self, self.fitness.wvalues)


@dataclass(frozen=True)
class GA(PopulationTuner):
    """Genetic algorithm: tournaments, local arithmetic crossover, uniform mutation, elitism."""

    tournament: int = 3
    crossover: float = 0.8  # the chance for each pair
    mutation: float = 0.05  # the chance for each individual, which then has one gene redrawn
    elitism: float = 0.05  # the share that survives; at least one individual, unless it is 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("tournament", self.tournament, 1)
        for name in ("crossover", "mutation", "elitism"):
            require_between(name, getattr(self, name), 0, 1)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        size, generations = self.plan(budget)
        elite_size = max(1, round(self.elitism * size)) if self.elitism else 0
        draws = random.Random(int(rng.integers(2**63)))
        vary = with_globals(algorithms.varAnd, random=draws)
        toolbox = SimpleNamespace(
            clone=_Individual.clone,
            # With alpha = 0, blending is the local arithmetic crossover: one weight for each gene.
            mate=partial(with_globals(tools.cxBlend, random=draws), alpha=0.0),
            mutate=partial(_redraw_one_gene, draws=draws),
        )
        members = [_Individual(genes) for genes in rng.random((size, space.dimensions)).tolist()]
        for generation in range(generations):
            if generation:
                parents = _select(members, min(self.tournament, size), rng)
                offspring = vary(parents, toolbox, self.crossover, self.mutation)
                members = _restore_elite(offspring, members, elite_size)
            scores = score(space.from_unit(members))
            for member, value in zip(members, scores.tolist(), strict=True):
                member.fitness.wvalues = (value,)


def _select(
    members: list[_Individual], entrants: int, rng: np.random.Generator
) -> list[_Individual]:
    """One tournament for each place. As in R, and unlike DEAP's own draw, entrants are distinct."""
    size = len(members)
    drawn = np.empty((size, entrants), dtype=int)
    for turn in range(entrants):
        # Draw among those left, then step over the ones already taken.
        pick = rng.integers(size - turn, size=size)
        for taken in np.sort(drawn[:, :turn], axis=1).T:
            pick += pick >= taken
        drawn[:, turn] = pick
    groups = iter(drawn.tolist())
    select = with_globals(
        tools.selTournament, selRandom=lambda pool, _: map(pool.__getitem__, next(groups))
    )
    return select(members, size, entrants, fit_attr="fitness.wvalues")


def _redraw_one_gene(individual: _Individual, draws: random.Random) -> tuple[_Individual]:
    individual[draws.randrange(len(individual))] = draws.random()
    return (individual,)


def _restore_elite(
    offspring: list[_Individual], previous: list[_Individual], count: int
) -> list[_Individual]:
    """The best distinct members replace the worst unchanged offspring, and changed ones last."""
    elite: dict[tuple[float, ...], _Individual] = {}
    for member in tools.selBest(previous, len(previous), fit_attr="fitness.wvalues"):
        if len(elite) == count:
            break
        elite.setdefault(tuple(member), member)
    known = [child.fitness.wvalues or (np.inf,) for child in offspring]
    worst_first = sorted(range(len(offspring)), key=known.__getitem__)
    for place, member in zip(worst_first, elite.values(), strict=False):
        offspring[place] = member
    return offspring
