"""Read the pipeline of a saved model of format 1 into plain arrays.

Only documented fitted attributes are read: the methods of a pipeline that another version of
scikit-learn fitted may no longer work.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.interface import Solution
from svmtune.evaluation.fitted import FittedSVM
from svmtune.evaluation.kernels import KERNELS, dense, plain_name
from svmtune.evaluation.preprocessing.preparation import Preparation
from svmtune.evaluation.tasks.classification import ClassCoding


def from_pipeline(pipeline: Any) -> FittedSVM:
    (_, preprocess), (_, svc) = pipeline.steps
    kernel, classes, vectors = KERNELS[svc.kernel], svc.classes_, svc.support_vectors_
    sign = -1 if len(classes) == 2 else 1
    solution = Solution(
        support=svc.support_,
        coefficients=sign * dense(svc.dual_coef_),
        intercepts=sign * svc.intercept_,
        classes=np.arange(len(classes)),
        class_sizes=svc.n_support_,
        converged=True,
    )
    is_sparse = sparse.issparse(vectors)
    blank = Preparation(np.zeros(0, bool), [], is_sparse, is_sparse, np.zeros(0))
    return FittedSVM(
        kernel,
        {name: getattr(svc, name) for name in (plain_name(axis.name) for axis in kernel.axes)},
        ClassCoding(classes),
        _read(preprocess, blank),
        solution,
        sparse.csr_matrix(vectors) if is_sparse else vectors,
        svc.support_,
    )


def _read(step: Any, learnt: Preparation) -> Preparation:
    match type(step).__name__:
        case "Pipeline":
            for _, part in step.steps:
                learnt = _read(part, learnt)
            return learnt
        case "ColumnTransformer":
            (_, numbers, numeric), (_, encoder, text) = step.transformers_[:2]
            learnt = _read(numbers, learnt) if len(numeric) else learnt
            return replace(
                learnt,
                takes_sparse=False,
                is_text=np.isin(np.arange(len(numeric) + len(text)), text),
                levels=[levels.astype(object) for levels in encoder.categories_],
            )
        case "SimpleImputer":
            medians = step.statistics_
            return replace(learnt, is_text=np.zeros(len(medians), bool), medians=medians)
        case "StandardScaler":
            return replace(
                learnt, centre=step.mean_ if step.with_mean else None, spread=step.scale_
            )
        case "SelectKBest":
            kept = np.zeros(len(step.scores_))
            kept[np.argsort(np.nan_to_num(step.scores_, nan=-np.inf), kind="stable")[-step.k :]] = 1
            return learnt.times(kept)
    raise ValueError(f"The model holds a {type(step).__name__}. Use one written by `svmtune tune`.")
