import itertools
from collections import Counter
from functools import partialmethod

import numpy as np
import pytest
from scipy import stats

from svmtune.tuners import Space, make_tuner
from svmtune.tuners.algorithms import eda, ga
from svmtune.tuners.algorithms.isolation import with_globals


def distances(result):
    """Squared distances to the bowl's centre, without the rounding of scores."""
    return np.sum((result.points - (5, -6)) ** 2, axis=1)


@pytest.mark.parametrize("name", ["ga", "pso", "eda"])
def test_the_population_follows_the_budget(search, name):
    assert search(name, 2500).batch_sizes.tolist() == [100] * 25
    assert search(name, 200).batch_sizes.tolist() == [20] * 10
    assert search(f"{name}(population=30)", 70).batch_sizes.tolist() == [30, 30, 10]
    tuner = make_tuner(name)
    assert all(budget // tuner.plan(budget)[0] >= 5 for budget in range(20, 3000))


def test_pso_converges_as_fast_as_in_r(search):
    # R's psoptim(vectorize = TRUE), 100 x 25 on this bowl: a median log10 best value of -4.12.
    best = [distances(search("pso", 2500, seed=seed)).min() for seed in range(30)]
    assert np.median(np.log10(best)) == pytest.approx(-4.12, abs=0.35)


def test_ga_converges_as_fast_as_in_r(search):
    # R's GA, 100 x 25 on this bowl: -16.3. Scaled, since scores are rounded to 12 decimals.
    def bowl(points):
        return -1e12 * np.sum((points - (5, -6)) ** 2, axis=1)

    best = [distances(search("ga", 2500, objective=bowl, seed=seed)).min() for seed in range(15)]
    assert np.median(np.log10(best)) == pytest.approx(-16.3, abs=1.5)


@pytest.mark.parametrize(("name", "published"), [("gwo", -3.7), ("woa", -6.7), ("hho", -7.6)])
def test_a_hunter_converges_as_fast_as_published_code(search, name, published):
    # 100 x 25 on this bowl, in EvoloPy 4.0.6 and, for the hawks, NiaPy 2.7.1. Dives cost extra.
    budget = 3000 if name == "hho" else 2500
    best = [distances(search(name, budget, seed=seed)).min() for seed in range(60)]
    assert np.median(np.log10(best)) == pytest.approx(published, abs=0.6)


@pytest.mark.parametrize("name", ["gwo", "woa", "hho"])
def test_a_hunter_is_drawn_to_the_origin_as_published(search, name):
    space = Space([f"x{axis}" for axis in range(10)], [-100] * 10, [100] * 10)
    centred, shifted = (
        search(
            f"{name}(population=30)",
            3000,
            objective=lambda p, at=at: -((p - at) ** 2).sum(axis=1),
            space=space,
        ).best_score
        for at in (0, np.linspace(-40, 60, 10))
    )
    assert centred > -1e-8
    assert shifted < -1e-3


@pytest.mark.parametrize("spec", ["cmaes", "de", "nelder-mead"])
def test_restarts_do_not_depend_on_the_units_of_a_loss(search, bowl, spec):
    if spec == "cmaes":
        pytest.importorskip("cmaes")
    tiny, huge = (
        search(spec, 600, objective=lambda p, size=size: size * (bowl(p) - 1)).points
        for size in (1e-18, 1e12)
    )
    np.testing.assert_allclose(tiny, huge, atol=1e-3)


@pytest.mark.parametrize("spec", ["cmaes", "eda", "eda(margins=normal)", "ga"])
def test_a_search_over_many_columns_beats_random_masks(search, spec):
    if spec == "cmaes":
        pytest.importorskip("cmaes")
    space = Space([f"x{axis}" for axis in range(400)], [0] * 400, [1] * 400)
    result = search(spec, 2000, objective=lambda points: (points >= 0.5).mean(axis=1), space=space)
    assert result.best_score > 0.65  # the best of 2000 random masks has about 0.59


def test_ga_keeps_its_five_best_distinct_members(search):
    result = search("ga(population=100, crossover=1, mutation=1)", 500)
    generations = [set(map(tuple, points)) for points in result.points.reshape(5, 100, 2)]
    scores = dict(zip(map(tuple, result.points), result.scores, strict=True))
    for old, new in itertools.pairwise(generations):
        assert old & new == set(sorted(old, key=scores.get)[-5:])


def test_ga_mutates_exactly_one_gene_of_one_individual_in_twenty(search):
    old, new = search("ga(population=4000, crossover=0)", 8000).points.reshape(2, 4000, 2)
    new_genes = (~np.isin(new, old)).sum(axis=1)
    assert new_genes.max() == 1
    assert new_genes.mean() == pytest.approx(0.05, abs=0.012)


def test_tournament_entrants_are_distinct():
    members = [ga._Individual([rank], (rank,)) for rank in range(5)]
    rng = np.random.default_rng(0)
    wins = Counter(winner[0] for _ in range(600) for winner in ga._select(members, 3, rng))
    # Of the 10 sets of three, the best member is in 6, the second leads 3 and the third 1.
    assert {rank: count / 3000 for rank, count in wins.items()} == pytest.approx(
        {4: 0.6, 3: 0.3, 2: 0.1}, abs=0.03
    )


def test_a_library_that_no_longer_uses_the_replaced_name_is_noticed():
    with pytest.raises(RuntimeError, match="cannot be seeded"):
        with_globals(distances, random=None)


def test_kendall_tau_equals_scipys_with_ties_and_is_zero_on_a_constant_axis():
    points = np.column_stack([np.random.default_rng(0).integers(0, 5, (30, 2)), np.ones(30)])
    tau = stats.kendalltau(points[:, 0], points[:, 1]).statistic
    np.testing.assert_allclose(eda._kendall_tau(points), [[1, tau, 0], [tau, 1, 0], [0, 0, 1]])


@pytest.mark.parametrize("margins", ["truncnorm", "normal", "empirical"])
def test_eda_samples_keep_the_margins_and_the_dependence(margins):
    rng = np.random.default_rng(0)
    first = rng.random(200) ** 2
    selected = np.column_stack([first, 0.7 - 0.3 * first + rng.normal(0, 0.05, 200)])
    sample = eda.EDA(margins=margins)._sample_like(selected, 5000, rng)
    mean, sd = first.mean(), first.std(ddof=1)
    levels = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    expected = {
        "truncnorm": stats.truncnorm(-mean / sd, (1 - mean) / sd, mean, sd).ppf(levels),
        "normal": stats.norm(mean, sd).ppf(levels).clip(0, 1),
        "empirical": np.quantile(first, levels),
    }
    np.testing.assert_allclose(np.quantile(sample[:, 0], levels), expected[margins], atol=0.025)
    taus = [stats.kendalltau(*points.T).statistic for points in (sample, selected)]
    assert taus[0] == pytest.approx(taus[1], abs=0.06)


@pytest.mark.parametrize("spec", ["eda", "eda(margins=normal)", "de", "cmaes", "nelder-mead"])
def test_an_optimiser_gets_far_closer_than_random_points_could(search, spec):
    if spec == "cmaes":
        pytest.importorskip("cmaes")
    # The best of 1000 random points is at about 0.07.
    assert np.median([-search(spec, 1000, seed=seed).best_score for seed in range(3)]) < 1e-4


def test_sobol_puts_one_point_in_each_cell(search, box):
    cells = np.floor(box.to_unit(search("sobol", 64).points) * 8)
    assert len(np.unique(cells, axis=0)) == 64


def test_the_default_is_not_clipped_into_a_narrow_box(search):
    space = Space(("log2_C", "log2_gamma"), (2, -15), (15, 3), default=(0, -16))
    result = search("default", space=space)
    assert (result.points.tolist(), result.clipped) == ([[0, -16]], 0)


def test_any_optuna_sampler_plugs_in_with_its_options(search):
    optuna = pytest.importorskip("optuna")
    adapter = type(make_tuner("optuna"))
    by_name = search("optuna(sampler=RandomSampler, batch=8)", 20)
    assert by_name.batch_sizes.tolist() == [8, 8, 4]
    by_class = search(adapter(optuna.samplers.RandomSampler, batch=8), 20)
    np.testing.assert_array_equal(by_name.points, by_class.points)
    early, late = (search(f"tpe(n_startup_trials={count})", 8).points for count in (3, 10))
    assert (early == late).all(axis=1).tolist() == [True] * 3 + [False] * 5
    with pytest.raises(ValueError, match="seed its own"):
        adapter(optuna.samplers.RandomSampler())
    with pytest.raises(ValueError, match="typo"):
        make_tuner("tpe(typo=1)")


@pytest.mark.parametrize("batch", [1, 4])
def test_optunas_grid_is_scored_once_and_sets_the_box(search, batch):
    pytest.importorskip("optuna")
    grid = "search_space={log2_C: [1, 2, 20], log2_gamma: [-3, -1]}"
    result = search(f"optuna(sampler=GridSampler, batch={batch}, {grid})")
    assert sorted(map(tuple, result.points)) == list(itertools.product([1, 2, 20], [-3, -1]))
    with pytest.raises(ValueError, match="must list values for log2_C, log2_gamma"):
        search("optuna(sampler=GridSampler, search_space={C: [1, 10]})")


def test_a_sampler_that_runs_out_of_points_ends_the_search(search):
    pytest.importorskip("optuna")
    space = Space(("j", "k"), (1, 1), (3, 2), integer=(True, True))
    assert search("optuna(sampler=BruteForceSampler)", space=space).evaluations == 6


def test_tpe_ignores_the_defaults_of_optuna_4(search, monkeypatch):
    sampler = pytest.importorskip("optuna").samplers.TPESampler
    before = search("tpe(batch=2)", 16).points
    old = partialmethod(sampler.__init__, multivariate=False, constant_liar=False)
    monkeypatch.setattr(sampler, "__init__", old)
    np.testing.assert_array_equal(search("tpe(batch=2)", 16).points, before)
    assert not np.array_equal(search("tpe(batch=2, multivariate=false)", 16).points, before)
