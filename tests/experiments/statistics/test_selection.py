import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import fleiss_kappa

from svmtune.experiments.statistics.selection import mean_front, stability


@pytest.mark.parametrize("seed", range(3))
def test_stability_is_fleiss_kappa_with_runs_as_raters(seed):
    rng = np.random.default_rng(seed)
    masks = rng.random((7, 30)) < rng.beta(0.5, 1, 30)
    votes = np.column_stack([masks.sum(axis=0), (~masks).sum(axis=0)])
    assert stability(masks) == pytest.approx(fleiss_kappa(votes))


def test_with_one_size_stability_is_kunchevas_index():
    rng = np.random.default_rng(0)
    masks = np.array([np.argsort(rng.random(20) + np.arange(20) / 20) < 5 for _ in range(6)])
    shared = (masks.astype(int) @ masks.T)[np.triu_indices(6, 1)]
    assert stability(masks) == pytest.approx(np.mean((shared * 20 - 25) / (5 * 15)))


def test_stability_at_its_bounds_and_by_chance():
    assert stability([[1, 0, 1]] * 4) == 1
    assert stability(np.eye(4)) == pytest.approx(-1 / 3)
    assert stability(np.random.default_rng(0).random((50, 2000)) < 0.1) == pytest.approx(
        0, abs=0.005
    )
    assert np.isnan([stability([[1, 0]]), stability(np.ones((3, 2)))]).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_a_front_averages_the_same_runs_at_every_size(sign):
    rows = [(0, 1, 0.5), (0, 2, 0.8), (0, 4, 0.7), (1, 2, 0.6), (1, 3, 0.9), (1, 0, 0.0)]
    fronts = pd.DataFrame(rows, columns=["repeat", "selected", "validation"]).assign(fold=0)
    front = mean_front(fronts.assign(validation=sign * fronts["validation"]), sign)
    assert (sign * front).to_dict() == pytest.approx({2: 0.7, 3: 0.85})
