"""What every built-in tuner must do. None is excused."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from svmtune.tuners import Space, available_tuners, check_tuner, make_tuner

TUNERS = available_tuners()


@pytest.fixture(params=TUNERS)
def name(request):
    if not TUNERS[request.param].available:
        pytest.skip(TUNERS[request.param].summary)
    return request.param


def total(points):
    return points.sum(axis=1)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_it_passes_the_public_checks(name):
    check_tuner(name)


@pytest.mark.parametrize("budget", [1, 2, 7, 33])
def test_it_spends_exactly_the_budget(search, name, budget):
    assert search(name, budget).evaluations == (1 if name == "default" else budget)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "space",
    [
        Space([f"x{axis}" for axis in range(70)], [0] * 70, [1] * 70, integer=[1] * 68 + [0, 0]),
        Space(("log2_C", "log2_gamma"), (3, -15), (3, 3), hints={"log2_gamma_scale": -40.0}),
        Space(("log2_C", "log2_gamma"), (3, 1), (3, 1), default=(3, 1)),
        Space(("k",), (1,), (3,), integer=(True,)),
    ],
    ids=["70 axes", "a fixed axis", "one point", "three points"],
)
def test_it_keeps_to_an_awkward_space(search, name, space):
    assert search(name, 12, objective=total, space=space).clipped == 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("size", [1e-18, 1e-9, 1e12])
def test_the_units_of_a_loss_do_not_change_its_search(search, box, name, size):
    space = Space((*box.names, "log2_epsilon"), (-2, -15, -8), (15, 3, 0), hints=box.hints)

    def points(size):
        def loss(points):
            return -size * (2 + np.abs(points - (5, -6, -3)).sum(axis=1))

        return search(name, 40, objective=loss, space=space).points

    np.testing.assert_allclose(points(size), points(1), atol=1e-6)


def test_it_searches_2000_axes_or_says_at_once_why_not(search, name):
    space = Space([f"x{axis}" for axis in range(2000)], [0] * 2000, [1] * 2000)
    try:
        make_tuner(name).settle_space(space)
    except ValueError as refusal:
        assert name in ("nelder-mead", "optuna", "tpe")
        assert "this search has 2000" in str(refusal)
    else:
        result = search(name, 60, objective=total, space=space)
        assert (result.evaluations, result.clipped) == (1 if name == "default" else 60, 0)


def test_threads_do_not_change_its_points(search, name):
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(lambda _: search(name, 20).points, range(2)))
    np.testing.assert_array_equal(together, [search(name, 20).points] * 2)


def test_another_seed_gives_other_points_unless_it_is_a_fixed_design(search, name):
    first, second = (search(name, 20, seed=seed).points for seed in (0, 1))
    # Nelder-Mead draws nothing before its first restart.
    assert np.array_equal(first, second) == (name in ("default", "grid", "nelder-mead"))


@pytest.mark.parametrize(
    "name", ["auto", "de", "eda", "ga", "grid", "gwo", "hho", "pso", "random", "sobol", "woa"]
)
def test_a_large_budget_is_spent_in_large_batches(search, name):
    result = search(name, 10_000)
    assert result.evaluations == 10_000
    assert len(result.batch_sizes) <= 200
    assert result.best_score > -0.1


def test_a_fresh_process_gives_the_same_points_and_is_left_as_it_was(search, box, python, tmp_path):
    names = [name for name, info in TUNERS.items() if info.available]
    printed = python(
        f"""
import hashlib, logging, random
import numpy as np
from svmtune.tuners import Space, make_tuner, run_search

def state():
    root = logging.getLogger()
    return root.level, root.handlers[:], random.getstate(), np.random.get_state()[1].tolist()

logging.basicConfig(filename="mine.log", filemode="w", format="%(message)s")
before = state()
space = Space({box.names}, (-2, -15), (15, 3), (0, -3), hints={dict(box.hints)})
for name in {names}:
    total = lambda points: points.sum(axis=1)
    result = run_search(make_tuner(name), total, space, 30, np.random.default_rng(0))
    print(hashlib.sha256(result.points.tobytes()).hexdigest())
assert state() == before
logging.warning("still heard")
""",
        cwd=tmp_path,
        env=os.environ | {"PYTHONHASHSEED": "4321"},
    )
    here = [search(make_tuner(name), 30, objective=total).points.tobytes() for name in names]
    assert printed.split() == [hashlib.sha256(points).hexdigest() for points in here]
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "mine.log": "still heard\n"
    }


def test_importing_the_layer_loads_no_heavy_library(python):
    code = "import sys, svmtune.tuners as t; t.make_tuner('auto'); print(*sys.modules)"
    assert not {"scipy", "deap", "pyswarms", "optuna", "sklearn"} & set(python(code).split())
