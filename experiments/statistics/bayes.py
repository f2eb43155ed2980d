"""Two Bayesian comparisons: of counts of correct predictions, and of scores over data sets."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln

from svmtune.experiments.statistics.scale import denoise

POSTERIOR_SAMPLES = 10_000
PRIOR_STRENGTH = 0.5


def two_ln_bayes_factor(
    correct_a: np.ndarray, wrong_a: np.ndarray, correct_b: np.ndarray, wrong_b: np.ndarray
) -> np.ndarray:
    """Barber's factor (Wainer & Cawley 2017, equation 5). Positive favours one error rate."""
    same = betaln(1 + correct_a + correct_b, 1 + wrong_a + wrong_b)
    return 2 * (same - betaln(1 + correct_a, 1 + wrong_a) - betaln(1 + correct_b, 1 + wrong_b))


def bayesian_signed_rank(
    gains: ArrayLike, rope: float, seed: int = 0
) -> tuple[float, float, float]:
    """The probabilities of better, equivalent and worse, after Benavoli et al. (2017).

    The posterior is a Dirichlet process over the gains and one pseudo-observation at zero.
    Each draw weighs the pairs whose mean lies above, within and below ±rope, and votes for
    the heaviest of the three.
    """
    values = np.append(np.asarray(gains, float), 0.0)
    strengths = np.append(np.ones(len(values) - 1), PRIOR_STRENGTH)
    order = np.argsort(values, kind="stable")
    values = values[order]
    weights = np.random.default_rng(seed).dirichlet(strengths[order], POSTERIOR_SAMPLES)

    # In sorted order, the partners that put a pair below a bound are a prefix of the values.
    pair_means = denoise((values[:, None] + values) / 2)
    prefix = np.pad(np.cumsum(weights, axis=1), ((0, 0), (1, 0)))
    below = np.sum(weights * prefix[:, np.sum(pair_means < -rope, axis=1)], axis=1)
    not_above = np.sum(weights * prefix[:, np.sum(pair_means <= rope, axis=1)], axis=1)
    votes = np.argmax([1 - not_above, not_above - below, below], axis=0)
    better, equivalent, worse = np.bincount(votes, minlength=3) / POSTERIOR_SAMPLES
    return float(better), float(equivalent), float(worse)
