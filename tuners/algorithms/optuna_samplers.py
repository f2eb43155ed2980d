"""Any Optuna sampler as a tuner, and TPE (Bergstra et al. 2011) as the ready-made one."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution, IntDistribution
from optuna.samplers import BaseSampler

from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner, require_count

SamplerFactory = Callable[..., BaseSampler]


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
            factory(seed=0, **options)
        except TypeError as error:
            raise ValueError(f"The sampler cannot be made with these options: {error}") from error

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> None:
        study = _quiet_study(self.factory(seed=int(rng.integers(2**32)), **self.options))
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
