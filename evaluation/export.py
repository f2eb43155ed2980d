"""A fitted SVM as a plain scikit-learn pipeline, with the engine's own solution in it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from svmtune.evaluation.kernels import dense
from svmtune.evaluation.preprocessing.preparation import Preparation
from svmtune.evaluation.preprocessing.sources import OwnPreparation
from svmtune.evaluation.preprocessing.transformers import as_transformer

# What an exported pipeline can hold besides the estimators and arrays that skops trusts.
EXPORTED_TYPES = (
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.gaussian_process.kernels.Matern",
    "sklearn.metrics.pairwise.laplacian_kernel",
    "sklearn.utils.extmath.safe_sparse_dot",
    "svmtune.evaluation.kernels.tanimoto_kernel",
)


def to_pipeline(fitted: Any) -> Pipeline:
    learnt = fitted.preparation
    if isinstance(learnt, Preparation):
        preprocess = as_transformer(learnt, fitted.column_names, fitted.kernel.exports_dense)
    elif isinstance(learnt, OwnPreparation):
        preprocess = learnt.transformer
    else:
        preprocess = FunctionTransformer().fit(np.zeros((1, learnt.width)))
    return Pipeline([("preprocess", preprocess), (fitted.coding.step, _with_solution(fitted))])


def _with_solution(fitted: Any) -> Any:
    """scikit-learn has no public way to take a solution. So a toy fit sets whatever this version
    needs, and the arrays that libsvm predicts from are then replaced."""
    kernel, coding, solution = fitted.kernel, fitted.coding, fitted.solution
    model = coding.reference_model(kernel.arguments(fitted.parameters))
    vectors = dense(fitted.vectors) if kernel.exports_dense else fitted.vectors
    has_libsvm_kernel = vectors is not None and not callable(model.kernel)
    is_sparse = has_libsvm_kernel and sparse.issparse(vectors)
    y, chosen = coding.examples(solution.classes), model.get_params()
    toy = sparse.identity(len(y), format="csr") if is_sparse else np.eye(len(y))
    model.set_params(kernel=model.kernel if has_libsvm_kernel else "precomputed", max_iter=10_000)
    model.fit(toy, y).set_params(**chosen)

    coefficients, intercepts = coding.decode_sum(solution.coefficients, solution.intercepts)
    count = coefficients.shape[1]
    if is_sparse:  # libsvm reads this one's data as a full matrix
        places = np.tile(np.arange(count), len(coefficients))
        starts = count * np.arange(len(coefficients) + 1)
        coefficients = sparse.csr_matrix((coefficients.ravel(), places, starts), coefficients.shape)
    else:
        coefficients = np.ascontiguousarray(coefficients)
    # For two classes, the public attributes have the sign that favours the second.
    sign = -1 if len(solution.classes) == 2 else 1
    model._dual_coef_, model.dual_coef_ = coefficients, sign * coefficients
    model._intercept_, model.intercept_ = intercepts.copy(), sign * intercepts
    sizes = solution.class_sizes if len(solution.classes) else [count, count]
    model._n_support, model.fit_status_ = np.array(sizes, np.int32), int(not solution.converged)
    model.support_ = fitted.support_rows.astype(np.int32)
    if kernel.is_precomputed:
        model.support_ = fitted.preparation.columns[solution.support].astype(np.int32)
        model.shape_fit_ = (fitted.preparation.width,) * 2
    elif has_libsvm_kernel:
        model.support_vectors_ = _as_libsvm_reads(vectors)
        model.shape_fit_ = vectors.shape
    else:
        model._BaseLibSVM__Xfit, model.support_ = vectors, np.arange(count, dtype=np.int32)
        model.shape_fit_ = vectors.shape
    model.n_features_in_ = model.shape_fit_[1]
    return model


def _as_libsvm_reads(vectors: Any) -> Any:
    if not sparse.issparse(vectors):
        return np.ascontiguousarray(vectors)
    vectors = vectors.sorted_indices()
    vectors.indices, vectors.indptr = vectors.indices.astype("i4"), vectors.indptr.astype("i4")
    return vectors
