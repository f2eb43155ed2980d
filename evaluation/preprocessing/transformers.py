"""The built-in steps as plain scikit-learn transformers: unfitted, or as they were learnt."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.utils import get_tags
from sklearn.utils.extmath import safe_sparse_dot

from svmtune.evaluation.preprocessing.coding import as_table, text_columns
from svmtune.evaluation.preprocessing.preparation import QUANTILES, Preparation
from svmtune.evaluation.preprocessing.steps import read_steps


def make_preprocessor(X: Any, preprocess: Any = "standard") -> Any:
    """The unfitted transformer for this data: the user's own, or the built-in steps.

    Numbers get the median where they are missing. Text is coded one-hot, with "missing" as a
    level of its own; a level that training did not see is all zeros.
    """
    steps = read_steps(preprocess)
    if steps is None:
        return _copy_for(preprocess, X)
    if not steps.fills_gaps:
        return FunctionTransformer()
    X = as_table(X)
    quantiles = min(QUANTILES, X.shape[0]) if steps.scaling == "ranks" else 0
    is_text, scales = text_columns(X), steps.scaling != "none"
    differences = steps.scaling == "differences"
    numbers = _number_steps(is_text, sparse.issparse(X), quantiles, differences, scales)
    return _beside_text(numbers, is_text, "auto", sparse_threshold=0.05)


def as_transformer(learnt: Preparation, names: list[str] | None, dense_output: bool) -> Any:
    """The fitted transformer that does what `learnt` does, to a table with these column names."""
    quantiles = 0 if learnt.quantiles is None else len(learnt.quantiles)
    differences, scales = learnt.differences, learnt.spread is not None
    numbers = _number_steps(learnt.is_text, learnt.takes_sparse, quantiles, differences, scales)
    example = _example(learnt, names, max(quantiles, 1))
    levels = list(map(_as_categories, learnt.levels))
    whole = _beside_text(numbers, learnt.is_text, levels, float(learnt.is_sparse))
    if learnt.medians is None:
        whole = FunctionTransformer()
    with config_context(transform_output="default"), warnings.catch_warnings(action="ignore"):
        whole.fit(example)
    if isinstance(whole, ColumnTransformer):
        numbers, whole.sparse_output_ = whole.named_transformers_["numbers"], learnt.is_sparse
    if learnt.medians is not None and len(learnt.medians):
        _overwrite(numbers, learnt)
    if learnt.factors is not None or (dense_output and learnt.is_sparse):
        factors = np.ones(len(learnt.all_origins)) if learnt.factors is None else learnt.factors
        whole = make_pipeline(whole, _multiply(factors, dense_output))
    with warnings.catch_warnings(action="ignore"):
        return whole.set_output(transform="default")


def _as_categories(levels: np.ndarray) -> np.ndarray:
    """The encoder takes numeric levels only as an array of numbers."""
    numeric = pd.Series(levels, dtype=object).infer_objects()
    return numeric.to_numpy() if numeric.dtype.kind in "biuf" else levels


def _number_steps(
    is_text: np.ndarray, is_sparse: bool, quantiles: int, differences: bool, scales: bool
) -> Pipeline:
    steps = [SimpleImputer(strategy="median", keep_empty_features=True)]
    columns = np.count_nonzero(~is_text)
    if differences and columns:
        steps.append(_times(sparse.eye(columns) - sparse.eye(columns, k=1), dense_output=True))
    if quantiles and is_sparse:
        steps.append(_multiply(np.ones(columns), dense_output=True))
    if quantiles:
        steps.append(QuantileTransformer(n_quantiles=quantiles, subsample=None))
    if scales:
        steps.append(StandardScaler(with_mean=bool(quantiles) or differences or not is_sparse))
    return make_pipeline(*steps)


def _beside_text(numbers: Any, is_text: np.ndarray, levels: Any, sparse_threshold: float) -> Any:
    if not is_text.any():
        return numbers
    encoder = OneHotEncoder(categories=levels, handle_unknown="ignore")
    return ColumnTransformer(
        [
            ("numbers", numbers, np.flatnonzero(~is_text).tolist()),
            ("text", encoder, np.flatnonzero(is_text).tolist()),
        ],
        sparse_threshold=sparse_threshold,
    )


def _multiply(factors: np.ndarray, dense_output: bool) -> FunctionTransformer:
    """Multiplies each column by its factor, and leaves out those of 0."""
    matrix = sparse.csr_matrix(sparse.diags(factors))[:, np.flatnonzero(factors)]
    return _times(matrix, dense_output)


def _times(matrix: Any, dense_output: bool) -> FunctionTransformer:
    arguments = {"b": sparse.csr_matrix(matrix), "dense_output": dense_output}
    return FunctionTransformer(safe_sparse_dot, kw_args=arguments, validate=False)


def _example(learnt: Preparation, names: list[str] | None, rows: int) -> Any:
    """Rows of the right kinds, on which to fit transformers before their arrays are replaced."""
    shape = rows, len(learnt.is_text)
    if learnt.takes_sparse:
        return sparse.csr_matrix(shape)
    example = pd.DataFrame(np.zeros(shape), columns=names)
    for place, levels in zip(np.flatnonzero(learnt.is_text), learnt.levels, strict=True):
        example.isetitem(place, pd.Series([levels[0]] * rows, dtype=object).infer_objects())
    return example


def _overwrite(numbers: Pipeline, learnt: Preparation) -> None:
    for _, step in numbers.steps:
        if isinstance(step, SimpleImputer):
            step.statistics_ = learnt.medians
        elif isinstance(step, QuantileTransformer):
            step.quantiles_ = learnt.quantiles
        elif isinstance(step, StandardScaler):
            step.mean_, step.scale_ = learnt.centre, learnt.spread
            step.var_ = np.square(step.scale_)


def _copy_for(transformer: Any, X: Any) -> Any:
    copy = clone(transformer)
    # A step without a seed would draw from NumPy's global generator, and differ on each run.
    unseeded = {
        name: 0
        for name, value in copy.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    copy.set_params(**unseeded)
    first = copy[0] if isinstance(copy, Pipeline) else copy
    takes_bare_column = hasattr(first, "__sklearn_tags__") and (
        not get_tags(first).input_tags.two_d_array
    )
    if takes_bare_column and np.shape(X)[1:] == (1,):
        return ColumnTransformer([("text", copy, 0)], sparse_threshold=1.0)
    return copy
