"""Any Optuna sampler as a tuner, and TPE (Bergstra et al. 2011) as the ready-made one."""

import logging
import math
import threading
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler, BruteForceSampler, GridSampler, TPESampler

from svmtune.tuners.space import Space, listed_axes
from svmtune.tuners.tuner import Score, Tuner, require_count, require_few_axes

SamplerFactory = Callable[..., BaseSampler]

# Optuna 5's defaults. Those of Optuna 4 make another algorithm.
_TPE_OPTIONS = {"multivariate": True, "constant_liar": True}
_MOST_AXES = 500


class Optuna(Tuner):
    """Any Optuna sampler, with its own options: optuna(sampler=QMCSampler, scramble=true).

    `sampler` is a name in `optuna.samplers`, a class, or a function that takes `seed`. Each search
    makes a new one. `batch` trials are asked for at a time, and scored together.
    """

    def __init__(
        self, sampler: str | SamplerFactory = "TPESampler", batch: int = 1, **options: Any
    ) -> None:
        require_count("batch", batch, 1)
        factory = getattr(optuna.samplers, sampler, None) if isinstance(sampler, str) else sampler
        if not callable(factory):
            raise ValueError(
                "sampler must be a name in optuna.samplers, a class or a function of seed, so "
                f"that each search can seed its own, not {sampler!r}."
            )
        if "seed" in options:
            raise ValueError("The sampler's seed comes from each run's own. Leave out seed.")
        self.factory, self.batch, self.options = factory, batch, options
        try:
            example = self._sampler(0)
        except TypeError as error:
            raise ValueError(f"The sampler cannot be made with these options: {error}") from error
        self.stops_early = isinstance(example, GridSampler | BruteForceSampler)
        self._grid: Any = example._search_space if isinstance(example, GridSampler) else {}

    def settle_space(self, space: Space) -> Space:
        require_few_axes(self, space, _MOST_AXES, "Optuna would take far longer than the SVMs")
        if not self._grid:
            return space
        if set(self._grid) != set(space.names):
            raise ValueError(
                f"GridSampler's search_space must list values for {listed_axes(space.names)}, "
                "and no others. For plain values, use grid(C=[1, 10], gamma=[0.01, 0.1])."
            )
        low, high = np.array([(min(self._grid[n]), max(self._grid[n])) for n in space.names]).T
        return replace(space, low=low, high=high)

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        study = _quiet_study(self._sampler(int(rng.integers(2**32))))
        # A sampler with no more points calls `stop`, which only Optuna's own loop would accept.
        exhausted = threading.Event()
        vars(study)["stop"] = exhausted.set
        if self._grid:
            budget = min(budget, math.prod(map(len, self._grid.values())))
        axes: dict[str, BaseDistribution] = {
            name: IntDistribution(int(low), int(high)) if whole else FloatDistribution(low, high)
            for name, low, high, whole in zip(
                space.names, space.low.tolist(), space.high.tolist(), space.integer, strict=True
            )
        }
        for spent in range(0, budget, self.batch):
            trials = [study.ask(axes) for _ in range(min(self.batch, budget - spent))]
            scores = score([[trial.params[name] for name in axes] for trial in trials])
            for trial, value in zip(trials, scores.tolist(), strict=True):
                study.tell(trial, value)
            if exhausted.is_set():
                return

    def _sampler(self, seed: int) -> BaseSampler:
        defaults = _TPE_OPTIONS if self.factory is TPESampler else {}
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            return self.factory(seed=seed, **defaults | self.options)


class TPE(Optuna):
    """Optuna's tree-structured Parzen estimator. It takes the options of TPESampler too."""

    def __init__(self, batch: int = 1, **options: Any) -> None:
        super().__init__("TPESampler", batch, **options)


def _quiet_study(sampler: BaseSampler) -> optuna.Study:
    """A study that is not announced on stderr. Optuna's verbosity is the caller's to set."""
    logger = logging.getLogger(optuna.storages.InMemoryStorage.__module__)

    def only_warnings(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    logger.addFilter(only_warnings)
    try:
        return optuna.create_study(direction="maximize", sampler=sampler)
    finally:
        logger.removeFilter(only_warnings)
