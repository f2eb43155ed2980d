"""The short list that kernel="auto" chooses from, and the words for a choice."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.column_weights import ColumnWeigher
from svmtune.evaluation.preprocessing import Steps, read_steps
from svmtune.evaluation.preprocessing.coding import code_table
from svmtune.experiments.procedure.boxes import named_parameters
from svmtune.experiments.procedure.recipe import AUTO, Recipe
from svmtune.tuners import Tuner
from svmtune.tuners.algorithms.default import Default

# (kernel, scaling, whether column weights are learnt), likeliest first. `SVC()` leads each list.
_TABLES = [
    ("rbf", "standard", False),
    ("laplacian", "standard", True),
    ("rbf", "ranks", True),
    ("laplacian", "ranks", False),
    ("rbf", "standard", True),
    ("linear", "standard", False),
]
# Many columns usually share one unit, as pixels or channels do, and scaling would inflate noise.
_WIDE = [*_TABLES, ("rbf", "none", False), ("linear", "none", False)]
_MOSTLY_ZEROS = [
    ("rbf", "standard", False),
    ("rbf", "none", False),
    ("tanimoto", "none", False),
    ("linear", "none", False),
    ("rbf", "none", True),
    ("linear", "standard", False),
]
_WIDE_FROM = 100  # columns
_MOST_FILLED = 0.25  # the share of cells that are not 0, up to which wide data are mostly zeros
_MOST_WEIGHTS = 20_000  # beyond this many columns, their dense copy is too large to weigh

_KERNEL_WORDS = {"rbf": "an RBF", "laplacian": "a Laplacian", "tanimoto": "a Tanimoto"}
_KERNEL_WORDS |= {"exponential": "an exponential", "poly": "a polynomial"}
_SCALING_WORDS = {"standard": "standardised", "ranks": "rank-transformed", "none": "unscaled"}


def searches_kernels(recipe: Recipe, tuner: Tuner) -> bool:
    """Whether the kernel is left open. Whatever names gamma or the columns means the RBF kernel."""
    means_rbf = (
        recipe.features or recipe.own_objective or "gamma" in named_parameters(recipe, tuner)
    )
    is_open = recipe.kernel == AUTO and not means_rbf and not isinstance(tuner, Default)
    if recipe.blend and not is_open:
        raise ValueError(
            "A blend joins the best SVMs of kernel auto. Leave out blend, or whatever fixes the "
            "kernel: its name, a range or grid of gamma, a search of features, or tuner default."
        )
    return is_open


def list_candidates(recipe: Recipe, X: Any) -> list[Recipe]:
    """Recipes that suit these rows, whose labels are not read. A user's own scaling stays."""
    recipe, steps = replace(recipe, follows_data=True), read_steps(recipe.preprocess)
    if steps is None:
        return [replace(recipe, kernel=kernel) for kernel in ("rbf", "linear")]
    table = code_table(X)
    numbers, (rows, columns) = table.numbers, table.numbers.shape
    cells = numbers.data if sparse.issparse(numbers) else numbers
    listed = _TABLES if columns < _WIDE_FROM else _WIDE
    if columns >= _WIDE_FROM and np.count_nonzero(cells) <= _MOST_FILLED * rows * columns:
        has_counts = not (cells < 0).any()
        listed = [each for each in _MOSTLY_ZEROS if has_counts or each[0] != "tanimoto"]
    if steps.scaling != AUTO:
        fitting = [each for each in listed if each[0] != "tanimoto" or steps.scaling == "none"]
        listed = [(kernel, steps.scaling, is_weighed) for kernel, _, is_weighed in fitting]
    if recipe.engine == "fast":  # until it has the other kernels
        listed = [each for each in listed if each[0] in ("rbf", "linear")]
    can_weigh = 1 < columns + sum(map(len, table.levels)) <= _MOST_WEIGHTS
    weigher = ColumnWeigher() if can_weigh else None
    distinct = dict.fromkeys(
        (kernel, replace(steps, scaling=scaling, weigh=weigher if is_weighed else None))
        for kernel, scaling, is_weighed in listed
    )
    return [replace(recipe, kernel=kernel, preprocess=each) for kernel, each in distinct]


def describe_steps(recipe: Recipe) -> dict[str, Any]:
    """A candidate's `scaling` and `column_weights`; nothing for a user's transformer."""
    steps: Steps | None = read_steps(recipe.preprocess)
    if steps is None:
        return {}
    scaling = "standard" if steps.scaling == AUTO else steps.scaling
    scaling = "none" if recipe.kernel == "tanimoto" else scaling
    return {"scaling": scaling, "column_weights": steps.weigh is not None}


def describe_svm(params: dict[str, Any]) -> str:
    """A phrase that can go into a paper."""
    kernel = _KERNEL_WORDS.get(params["kernel"], f"a {params['kernel']}")
    names = [name for name in ("C", "gamma", "degree", "epsilon") if params.get(name) is not None]
    values = ", ".join(f"{name} = {params[name]:.3g}" for name in names)
    phrase = f"an SVM with {kernel} kernel ({values})"
    if "scaling" in params and params["kernel"] != "precomputed":
        phrase += f" on {_SCALING_WORDS[params['scaling']]} columns"
    if params.get("column_weights"):
        phrase += ", weighted by automatic relevance determination"
    return phrase
