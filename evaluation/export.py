"""A fitted SVM as a plain scikit-learn pipeline, with the engine's own solution in it."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.gaussian_process.kernels import RBF
from sklearn.metrics.pairwise import euclidean_distances, pairwise_kernels
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.extmath import safe_sparse_dot

from svmtune.evaluation.engine.geometry.offsets import find_offsets, without_offsets
from svmtune.evaluation.kernels import KERNELS, dense
from svmtune.evaluation.preprocessing.preparation import Preparation
from svmtune.evaluation.preprocessing.sources import KernelColumns, OwnPreparation
from svmtune.evaluation.preprocessing.transformers import as_transformer

_HARMLESS_OFFSET = 1e4  # whose square leaves a product eight digits


def to_pipeline(fitted: Any) -> Pipeline:
    if _is_tanimoto_of_counts(fitted):
        return blend_to_pipeline([fitted], [1.0])
    step = fitted.coding.step
    return Pipeline([("preprocess", _preprocessor(fitted)), (step, _with_solution(fitted))])


def blend_to_pipeline(members: list[Any], shares: list[float]) -> Pipeline:
    """A blend is one SVM on the kernel values of all its members' support vectors."""
    solutions = [member.solution for member in members]
    first, intercepts = solutions[0], shares @ np.array([each.intercepts for each in solutions])
    steps = [
        (f"svm{number}", make_pipeline(_preprocessor(member), *_kernel_steps(member)))
        for number, member in enumerate(members, 1)
        if len(member.solution.support)
    ]
    if not steps:  # all are constants
        return to_pipeline(members[0].shifted(intercepts - first.intercepts))
    weighed = [share * each.coefficients for share, each in zip(shares, solutions, strict=True)]
    coefficients = np.hstack(weighed)
    order = everything = np.arange(coefficients.shape[1])
    if len(first.classes):
        owners = [np.repeat(each.classes, each.class_sizes) for each in solutions]
        order = np.argsort(np.concatenate(owners), kind="stable")
    solution = first._replace(
        support=order,
        coefficients=coefficients[:, order],
        intercepts=intercepts,
        class_sizes=sum(each.class_sizes for each in solutions),
    )
    whole = replace(
        members[0],
        kernel=KERNELS["precomputed"],
        preparation=KernelColumns(everything, len(everything)),
        solution=solution,
        vectors=None,
    )
    # Kernel values have no names, whatever output is configured; `set_output` would reach inside.
    values = FeatureUnion(steps)
    values._sklearn_output_config = {"transform": "default"}
    return Pipeline([("preprocess", values), (whole.coding.step, _with_solution(whole))])


def _preprocessor(fitted: Any) -> Any:
    learnt = fitted.preparation
    if isinstance(learnt, Preparation):
        return as_transformer(learnt, fitted.column_names, fitted.kernel.exports_dense)
    if isinstance(learnt, OwnPreparation):
        return learnt.transformer
    return FunctionTransformer().fit(np.zeros((1, learnt.width)))


def _vectors(fitted: Any) -> Any:
    """The linear kernel's lose a huge offset, whose products would drown the decision values."""
    offsets = find_offsets(fitted.kernel.formula, fitted.vectors)
    if offsets is not None and np.abs(offsets).max() > _HARMLESS_OFFSET:
        return without_offsets(fitted.vectors, offsets)
    return dense(fitted.vectors) if fitted.kernel.exports_dense else fitted.vectors


def _has_huge_cells(vectors: Any) -> bool:
    return not sparse.issparse(vectors) and np.abs(vectors).max() > _HARMLESS_OFFSET


def _is_tanimoto_of_counts(fitted: Any) -> bool:
    has_vectors = len(fitted.solution.support)
    return bool(fitted.kernel.name == "tanimoto" and has_vectors and fitted.vectors.min() >= 0)


def _tanimoto_steps(vectors: Any) -> list[Any]:
    """scikit-learn lacks this kernel. With s = x·z it is s / (s + ‖x − z‖²), which is taken in
    logarithms, since no step divides. A speck added to s makes 0 / 0 one."""

    def mixing(blocks: list[list[int]]) -> FunctionTransformer:
        return _step(safe_sparse_dot, b=sparse.kron(blocks, sparse.eye(vectors.shape[0]), "csr"))

    shared = _step(pairwise_kernels, Y=vectors, metric="poly", degree=1, gamma=1, coef0=1e-300)
    apart = _step(euclidean_distances, Y=vectors, squared=True)
    both = FeatureUnion([("shared", shared), ("apart", apart)]).set_output(transform="default")
    return [both, mixing([[1, 1], [0, 1]]), _step(np.log), mixing([[1], [-1]]), _step(np.exp)]


def _kernel_steps(fitted: Any) -> list[Any]:
    """They turn prepared rows into their kernel values against the support vectors."""
    if _is_tanimoto_of_counts(fitted):
        return _tanimoto_steps(fitted.vectors)
    kernel, arguments = fitted.kernel, {"Y": _vectors(fitted)}
    if kernel.make_function is not None:
        function = kernel.arguments(fitted.parameters)["kernel"]
    elif kernel.name == "rbf" and _has_huge_cells(fitted.vectors):
        # `pairwise_kernels` takes distances from products, which those would drown.
        function = RBF((2 * fitted.parameters["gamma"]) ** -0.5, "fixed")
    else:
        function = pairwise_kernels
        arguments |= {"metric": kernel.name, "filter_params": True, **fitted.parameters}
    return [_step(function, **arguments)]


def _step(function: Any, **arguments: Any) -> FunctionTransformer:
    return FunctionTransformer(function, kw_args=arguments).set_output(transform="default")


def _with_solution(fitted: Any) -> Any:
    """scikit-learn has no public way to take a solution. So a toy fit sets whatever this version
    needs, and the arrays that libsvm predicts from are then replaced."""
    kernel, coding, solution = fitted.kernel, fitted.coding, fitted.solution
    model = coding.reference_model(kernel.arguments(fitted.parameters))
    vectors = _vectors(fitted)
    has_libsvm_kernel = vectors is not None and not callable(model.kernel)
    is_sparse = has_libsvm_kernel and sparse.issparse(vectors)
    y, chosen = coding.examples(solution.classes), model.get_params()
    toy = sparse.identity(len(y), format="csr") if is_sparse else np.eye(len(y))
    model.set_params(kernel=model.kernel if has_libsvm_kernel else "precomputed", max_iter=10_000)
    with warnings.catch_warnings(action="ignore"):  # that the toy has a class for each row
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
