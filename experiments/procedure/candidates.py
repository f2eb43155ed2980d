"""The short list that kernel="auto" chooses from, and the words for a choice."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.column_weights import ColumnWeigher
from svmtune.evaluation.kernels import dense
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
# Where many columns share one unit, as pixels do, scaling inflates those that hold only noise.
_ONE_UNIT = [*_TABLES, ("rbf", "none", False)]
_SPECTRA = [
    ("rbf", "standard", False),
    ("rbf", "differences", False),
    ("linear", "standard", False),
    ("rbf", "differences", True),
    ("rbf", "ranks", True),
    ("laplacian", "standard", True),
]
_MOSTLY_ZEROS = [
    ("rbf", "standard", False),
    ("rbf", "none", False),
    ("tanimoto", "none", False),
    ("linear", "none", False),
    ("rbf", "none", True),
    ("laplacian", "standard", True),
]
_WIDE_FROM = 40  # columns; narrower data are a table
_MOST_FILLED = 0.25  # the share of cells that are not 0, in data that are mostly zeros
_LEAST_SMOOTHNESS = 0.95  # the usual correlation of neighbouring columns, in spectra
_MOST_UNEVEN = 30  # the largest spread over the median one, in columns of one unit
_SAMPLE = 500  # rows from which those are judged
_MOST_WEIGHED = 500  # columns; of more, those with the highest F statistics
_MOST_RANKED = 1000  # columns; ranking more would take most of the time

_KERNEL_WORDS = {"rbf": "an RBF", "laplacian": "a Laplacian", "tanimoto": "a Tanimoto"}
_KERNEL_WORDS |= {"exponential": "an exponential", "poly": "a polynomial"}
_SCALING_WORDS = {
    "standard": "standardised columns",
    "ranks": "the columns' ranks",
    "differences": "standardised differences between neighbouring columns",
    "none": "unscaled columns",
}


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
        return [replace(recipe, kernel=kernel) for kernel in ("rbf", "laplacian", "linear")]
    table = code_table(X)
    listed, columns = _suiting(table.numbers), table.numbers.shape[1]
    if steps.select:  # a difference is no column that a user could name
        listed = [each for each in listed if each[1] != "differences"]
    if steps.scaling != AUTO:
        fitting = [each for each in listed if each[0] != "tanimoto" or steps.scaling == "none"]
        listed = [(kernel, steps.scaling, is_weighed) for kernel, _, is_weighed in fitting]
    elif columns > _MOST_RANKED:
        listed = [(k, "standard" if s == "ranks" else s, is_weighed) for k, s, is_weighed in listed]
    prepared = steps.select or columns + sum(map(len, table.levels))
    weighed = replace(steps, weigh=ColumnWeigher()) if prepared > 1 else steps
    if prepared > _MOST_WEIGHED and not steps.select:
        weighed = replace(weighed, select=_MOST_WEIGHED)
    distinct = dict.fromkeys(
        (kernel, replace(weighed if is_weighed else steps, scaling=scaling))
        for kernel, scaling, is_weighed in listed
    )
    return [replace(recipe, kernel=kernel, preprocess=each) for kernel, each in distinct]


def _suiting(numbers: Any) -> list[tuple[str, str, bool]]:
    rows, columns = numbers.shape
    cells = numbers.data if sparse.issparse(numbers) else numbers
    if columns < _WIDE_FROM:
        return _TABLES
    if np.count_nonzero(cells) <= _MOST_FILLED * rows * columns:
        are_counts = not (cells < 0).any()
        return [each for each in _MOSTLY_ZEROS if are_counts or each[0] != "tanimoto"]
    sample = dense(numbers[:: max(rows // _SAMPLE, 1)])
    known = np.maximum(np.count_nonzero(sample == sample, axis=0), 1)
    sample = np.nan_to_num(sample - np.nansum(sample, axis=0) / known)
    spreads = np.sqrt((sample**2).sum(axis=0))
    shared = (sample[:, 1:] * sample[:, :-1]).sum(axis=0)
    if np.mean(shared > _LEAST_SMOOTHNESS * spreads[1:] * spreads[:-1]) > 0.5:
        return _SPECTRA
    return _ONE_UNIT if spreads.max() <= _MOST_UNEVEN * np.median(spreads) else _TABLES


def describe_steps(recipe: Recipe) -> dict[str, Any]:
    """A candidate's `scaling` and `column_weights`; nothing for a user's transformer."""
    steps: Steps | None = read_steps(recipe.preprocess)
    if steps is None:
        return {}
    scaling = "standard" if steps.scaling == AUTO else steps.scaling
    scaling = "none" if recipe.kernel == "tanimoto" else scaling
    return {"scaling": scaling, "column_weights": steps.weigh is not None}


def describe_svm(recipe: Recipe, params: dict[str, Any]) -> str:
    """A phrase that can go into a paper."""
    params = describe_steps(recipe) | params
    kernel = _KERNEL_WORDS.get(params["kernel"], f"a {params['kernel']}")
    names = [name for name in ("C", "gamma", "degree", "epsilon") if params.get(name) is not None]
    values = ", ".join(f"{name} = {params[name]:.3g}" for name in names)
    phrase = f"an SVM with {kernel} kernel ({values})"
    if "scaling" in params and params["kernel"] != "precomputed":
        phrase += f" on {_SCALING_WORDS[params['scaling']]}"
    if kept := getattr(recipe.preprocess, "select", None):
        phrase += f", cut to the {kept} with the highest F statistics"
    if params.get("column_weights"):
        phrase += ", weighted by automatic relevance determination"
    if "epsilon" in names:  # C and epsilon are in its units
        phrase += ", for the standardised target"
    return phrase
