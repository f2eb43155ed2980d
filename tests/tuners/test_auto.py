from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from svmtune.tuners import Space
from svmtune.tuners.algorithms import ridge as ridge_search


def knowing_noise(box, rows=200):
    def standard_error(score):
        return np.sqrt(score * (1 - score) / rows)

    return replace(box, hints={**box.hints, "standard_error": standard_error})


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
    around_spike, plateau = ([[c + step, -8] for step in (0, -0.4, 0.4)] for c in (1, 7))
    scores = np.array([spike, 0.72, 0.72, 0.8, 0.8, 0.8])
    choice = ridge_search._choose(knowing_noise(box), np.array(around_spike + plateau), scores)
    assert choice[0] == pytest.approx(chosen_c, abs=0.5)


@pytest.mark.parametrize("seed", range(5))
def test_clear_evidence_overrules_the_prior(search, box, seed):
    def far_peak(points):
        return 0.6 + 0.35 * np.exp(-np.sum((points - (13, -2)) ** 2, axis=1) / 30)

    space = knowing_noise(box, 5000)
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
    surface = ridge_search._Surface(box, points, ridge(points))
    heights = -4 * np.log1p(surface.shortfalls / 4)
    judge = GaussianProcessRegressor(Matern(nu=1.5), alpha=ridge_search.NUGGET, optimizer=None)
    judge.fit(ridge_search._embed(box, surface.points), heights - heights.mean())
    mean, deviation = judge.predict(ridge_search._embed(box, others), return_std=True)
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


def test_a_small_lead_far_from_the_usual_settings_wins(search, box):
    def rising(points):  # by one standard error in all, as on balance-scale
        return 0.9 + 0.02 * (points[:, 0] + 2) / 17 - 0.1 * np.maximum(points[:, 1] + 6, 0)

    assert search("auto", 50, objective=rising, space=knowing_noise(box)).best_point[0] > 12


@pytest.mark.parametrize("columns", [8, 200])
def test_it_tunes_with_all_columns_first_and_then_finds_a_better_mask_than_chance(search, columns):
    names = ["log2_C", "log2_gamma", *(f"column_{place + 1}" for place in range(columns))]
    space = Space(
        names, [-2, -15] + [0] * columns, [15, 3] + [1] * columns, [0, -3] + [1] * columns
    )
    useful = np.arange(columns) % 4 == 0

    def fit(points):
        return ((points[:, 2:] >= 0.5) == useful).mean(axis=1) - ((points[:, 0] - 5) / 20) ** 2

    ours, chance = (search(name, 400, objective=fit, space=space) for name in ("auto", "random"))
    assert (ours.points[:50, 2:] == 1).all()
    assert 1 - ours.best_score < 0.6 * (1 - chance.best_score)
