from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from svmtune.tuners import Space
from svmtune.tuners.algorithms import auto


def flat(points):
    return np.full(len(points), 0.8)


def ridge(points):
    """Like an SVM's accuracy in `box`: best where log2 C + log2 gamma = -3, poor at large gamma."""
    across, too_narrow = points.sum(axis=1) + 3, np.maximum(points[:, 1] + 3, 0)
    return 0.6 + 0.25 * np.exp(-((across / 8) ** 2) - (too_narrow / 3) ** 2)


def test_it_needs_four_batches_and_repeats_no_point(search):
    result = search("auto", 50, objective=ridge)
    assert result.batch_sizes.tolist() == [20, 10, 10, 10]
    assert len(np.unique(result.points, axis=0)) == 50


@pytest.mark.parametrize("scale", [-12, -4, 1])
def test_among_equal_scores_it_takes_a_cheap_point_on_the_datas_own_ridge(search, box, scale):
    space = replace(box, hints={"rows": 200, "log2_gamma_scale": scale})
    result = search("auto", 50, objective=flat, space=space)
    log2_c, log2_gamma = result.best_point
    assert log2_c + log2_gamma == pytest.approx(scale, abs=1)
    assert log2_gamma <= scale + 0.5
    assert np.median(result.points[:, 0]) < 5  # uniform points: 6.5


@pytest.mark.parametrize(("spike", "chosen_c"), [(0.81, 7), (0.9, 1)])
def test_a_plateau_beats_a_lone_spike_unless_the_spike_is_beyond_noise(box, spike, chosen_c):
    # Either side of the usual ridge, so that the prior favours neither by much.
    around_spike, plateau = ([[c + step, -8] for step in (0, -0.4, 0.4)] for c in (1, 7))
    scores = np.array([spike, 0.72, 0.72, 0.8, 0.8, 0.8])
    choice = auto._choose(box, np.array(around_spike + plateau), scores)
    assert choice[0] == pytest.approx(chosen_c, abs=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_clear_evidence_overrules_the_prior(search, box, seed):
    def far_peak(points):
        return 0.6 + 0.35 * np.exp(-np.sum((points - (13, -2)) ** 2, axis=1) / 30)

    space = replace(box, hints={**box.hints, "rows": 5000})
    result = search("auto", 50, objective=far_peak, space=space, seed=seed)
    assert result.best_score > 0.94
    assert result.scores.max() - result.best_score <= 1.5 * np.sqrt(0.06 * 0.94 / 5000)


@pytest.mark.parametrize("dimensions", [1, 3, 6])
def test_without_hints_it_beats_random_search_and_returns_its_best(search, dimensions):
    space = Space([f"x{axis}" for axis in range(dimensions)], [0] * dimensions, [9] * dimensions)

    def runs(name):
        options = {"objective": lambda p: -np.sum((p - 6) ** 2, axis=1), "space": space}
        return [search(name, 60, seed=seed, **options) for seed in range(9)]

    ours, theirs = runs("auto"), runs("random")
    assert all(run.best_score == run.scores.max() for run in ours)
    gaps = [np.median([-run.best_score for run in group]) for group in (ours, theirs)]
    assert gaps[0] < gaps[1] / 1.5


def test_the_smoothing_equals_scikit_learns_gaussian_process(box):
    points, others = box.from_unit(np.random.default_rng(0).random((2, 30, 2)))
    surface = auto._Surface(box, points, ridge(points))
    heights = -4 * np.log1p(surface.shortfalls / 4)
    judge = GaussianProcessRegressor(Matern(nu=1.5), alpha=auto.NUGGET, optimizer=None)
    judge.fit(auto._embed(box, surface.points), heights - heights.mean())
    mean, deviation = judge.predict(auto._embed(box, others), return_std=True)
    ours, explained = surface.predict(others)
    np.testing.assert_allclose(ours, mean, atol=1e-6)
    np.testing.assert_allclose(1 - (explained**2).sum(axis=0), deviation**2, atol=1e-6)


def test_a_first_batch_leaves_smaller_gaps_than_random_points(search):
    square = Space(("a", "b"), (0, 0), (1, 1))
    probes = np.random.default_rng(0).random((500, 2))
    ours, theirs = (
        cdist(probes, search(name, 50, space=square).points[:20]).min(axis=1).max()
        for name in ("auto", "random")
    )
    assert ours < theirs
