"""A saved pipeline's decision values, computed from its documented fitted attributes alone.

scikit-learn's own methods rest on private attributes, which change between its versions: an imputer
fitted by 1.6 fails in 1.9. A saved model has to outlive that, so it is read here as plain arrays.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.pipeline import Pipeline

_CELLS_AT_ONCE = 2_000_000  # bounds the memory, and the wait after Ctrl-C


def replay_decisions(pipeline: Pipeline, X: Any) -> np.ndarray:
    """As `decision_function` of a pipeline of `tune`'s, with a column for each pair of classes."""
    (_, preprocess), (_, svc) = pipeline.steps
    X = _transform(preprocess, X)
    vectors, coefficients = svc.support_vectors_, _dense(svc.dual_coef_)
    is_sparse = sparse.issparse(vectors)
    # Distances come from dot products, which lose their digits far from the origin.
    centre = vectors.mean(axis=0) if svc.kernel == "rbf" and not is_sparse else 0.0
    vectors = vectors if is_sparse else vectors - centre
    settings = {"gamma": svc.gamma, "degree": svc.degree, "coef0": svc.coef0}
    ends = np.cumsum(svc.n_support_)
    spans = list(map(slice, [0, *ends], ends))
    first, second = np.triu_indices(len(spans), 1)
    decisions = np.empty((X.shape[0], len(first)))
    step = max(_CELLS_AT_ONCE // max(vectors.shape[0], len(spans) ** 2), 1)
    for start in range(0, X.shape[0], step):
        rows = X[start : start + step]
        rows = rows if is_sparse else _dense(rows) - centre
        kernel = pairwise_kernels(rows, vectors, svc.kernel, filter_params=True, **settings)
        # Each class's support vectors have a row of coefficients for each of the other classes.
        sums = np.stack([kernel[:, span] @ coefficients[:, span].T for span in spans], axis=1)
        decisions[start : start + step] = sums[:, first, second - 1] + sums[:, second, first]
    decisions += svc.intercept_
    return decisions[:, 0] if len(spans) == 2 else decisions


def _transform(step: Any, X: Any) -> Any:
    match type(step).__name__:
        case "Pipeline":
            for _, part in step.steps:
                X = _transform(part, X)
            return X
        case "ColumnTransformer":
            parts = [
                _transform(part, X.iloc[:, columns])
                for name, part, columns in step.transformers_
                if name != "remainder" and len(columns)
            ]
            return sparse.hstack(list(map(sparse.csr_matrix, parts)), format="csr")
        case "SimpleImputer":
            return _impute(X, step.statistics_)
        case "StandardScaler" if sparse.issparse(X):
            return X @ sparse.diags(1 / step.scale_)
        case "StandardScaler":
            return (X - step.mean_) / step.scale_
        case "OneHotEncoder":
            columns = (X.iloc[:, position] for position in range(X.shape[1]))
            return sparse.hstack(list(map(_one_hot, columns, step.categories_)), format="csr")
        case "SelectKBest":
            scores = np.where(np.isnan(step.scores_), -np.inf, step.scores_)
            return X[:, np.sort(np.argsort(scores, kind="stable")[-step.k :])]
    raise ValueError(f"The model holds a {type(step).__name__}. Use one written by `svmtune tune`.")


def _impute(X: Any, medians: np.ndarray) -> Any:
    if not sparse.issparse(X):
        X = np.asarray(X, dtype=float)
        return np.where(np.isnan(X), medians, X)
    X = X.copy()
    gaps = np.isnan(X.data)
    X.data[gaps] = medians[X.indices[gaps]]
    return X


def _one_hot(column: pd.Series, levels: np.ndarray) -> sparse.csr_matrix:
    codes = pd.Index(levels, dtype=object).get_indexer(pd.Index(column, dtype=object))
    rows = np.flatnonzero(codes >= 0)
    return sparse.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), (len(codes), len(levels)))


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix
