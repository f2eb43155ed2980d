from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cloudpickle
import pytest

from svmtune.tuners import check_tuner, make_tuner

RECIPES = Path(__file__).parents[2] / "docs" / "recipes"
WHY = {
    "mealpy": "mealpy holds NumPy at 1.26.0, so `make test-mealpy` tests it",
    "niapy": "niapy is not installed",
}


def recipe(library, algorithm):
    pytest.importorskip(library, reason=WHY[library])
    return make_tuner(f"{RECIPES}/{library}_tuner.py:{library.title()}(algorithm={algorithm})")


@pytest.mark.parametrize(
    ("library", "algorithm"),
    [
        ("mealpy", "OriginalGWO"),
        ("mealpy", "OriginalWOA"),
        ("mealpy", "OriginalTLO"),
        ("niapy", "GreyWolfOptimizer"),
        ("niapy", "ParticleSwarmAlgorithm"),
    ],
)
def test_a_recipe_passes_the_checks_and_optimises(search, library, algorithm):
    tuner = recipe(library, algorithm)
    check_tuner(tuner)
    result = search(cloudpickle.loads(cloudpickle.dumps(tuner)), 400)
    assert result.evaluations == 400
    assert result.best_score > -0.05


@pytest.mark.parametrize("library", WHY)
def test_an_unknown_algorithm_fails_before_any_work(library):
    with pytest.raises(ValueError, match="Unicorn"):
        recipe(library, "Unicorn")


@pytest.mark.parametrize(("algorithm", "epochs"), [("OriginalGWO", 39), ("OriginalTLO", 20)])
def test_mealpys_epochs_end_with_the_budget(search, algorithm, epochs):
    # Ten points to start with; then the wolves spend 10 in an epoch, and the teacher's class 20.
    tuner = recipe("mealpy", algorithm)
    kind, asked = tuner.algorithm, []
    tuner.algorithm = lambda epoch, **options: asked.append(epoch) or kind(epoch=epoch, **options)
    search(tuner, 400)
    assert asked[-1] == epochs


def test_an_error_that_niapy_stores_in_a_worker_is_raised(search, monkeypatch):
    tuner = recipe("niapy", "GreyWolfOptimizer")
    monkeypatch.setattr("niapy.algorithms.basic.GreyWolfOptimizer.run_iteration", None)
    with ThreadPoolExecutor(1) as worker, pytest.raises(TypeError, match="not callable"):
        worker.submit(search, tuner).result()
