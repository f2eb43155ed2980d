"""`TunedSVC`: a scikit-learn classifier that tunes itself when it is fitted."""

import warnings
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from svmtune.evaluation.preprocessing import BUILT_IN_STEPS
from svmtune.experiments.model.frames import TextColumns, holds_text
from svmtune.experiments.model.margins import pair_decisions, probabilities
from svmtune.experiments.model.search import (
    Recipe,
    Rows,
    calibrate,
    default_budget,
    describe_edges,
    edge_matters,
    edges,
    refit,
    results_table,
    search,
)
from svmtune.experiments.spaces import SpaceLike


class EdgeWarning(UserWarning):
    """The best point lies on an edge of the space, so a better one may lie beyond it."""


class TunedSVC(ClassifierMixin, BaseEstimator):
    """An SVM that searches for its own hyperparameters, then refits on all rows.

    Parameters
    ----------
    tuner : a name such as "pso" or "ga(population=20)", a `Tuner`, or a `Tuner` class.
    budget : the number of points to score. By default 50, or the whole of a listed grid.
    space : ranges such as {"C": (0.1, 1000)}. The others follow the data's own distances.
    kernel : "rbf", "linear" or "poly".
    cv : a name such as "kf5", a number of folds, a splitter or a list of index pairs.
        By default 3 folds, or 2 above 1000 rows.
    scoring : accuracy, balanced_accuracy, f1, mcc, roc_auc or a scikit-learn scorer.
    positive : the positive class of two, for metrics such as f1. By default the last.
    class_weight : None, "balanced" or a mapping from class to weight.
    preprocess : "standard" (impute, code text, standardise), "no-scale", None, or a
        transformer that replaces those steps. It is fitted inside each fold.
    probability : whether to offer `predict_proba`. It never changes `predict`.
    time_limit : seconds for the search; the refit follows.
    n_jobs : threads, as in scikit-learn. The result does not depend on it.
    memory : a cap on the search's memory, such as "2GB".
    random_state : seeds the folds and the tuner.

    Attributes
    ----------
    best_estimator_ : a plain scikit-learn pipeline, which predicts without svmtune.
    best_params_, best_score_, best_index_, cv_results_, n_splits_ : as in `GridSearchCV`.
        `best_score_` is optimistic, since the search chose by it.
    space_ : the box that was searched.
    edges_ : the parameters that ended at the "lower" or "upper" end of their range.
    timed_out_ : whether `time_limit` ended the search.
    """

    def __init__(
        self,
        tuner: Any = "auto",
        *,
        budget: int | None = None,
        space: SpaceLike = None,
        kernel: str = "rbf",
        cv: Any = None,
        scoring: Any = "accuracy",
        positive: Any = None,
        class_weight: Any = None,
        preprocess: Any = "standard",
        probability: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.tuner = tuner
        self.budget = budget
        self.space = space
        self.kernel = kernel
        self.cv = cv
        self.scoring = scoring
        self.positive = positive
        self.class_weight = class_weight
        self.preprocess = preprocess
        self.probability = probability
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.memory = memory
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, then refit. Rows that share a value of `groups` stay in one fold."""
        X = self._read(X, reset=True)
        y = column_or_1d(y, warn=True)
        if missing := np.count_nonzero(pd.isna(y)):
            raise ValueError(f"Input y contains NaN: drop the {missing} rows that have no label.")
        check_classification_targets(y)
        check_consistent_length(X, y)
        data = Rows(
            X,
            y,
            None if groups is None else np.asarray(groups),
            None if sample_weight is None else np.asarray(sample_weight, dtype=float),
        )
        recipe = self._recipe()
        objective, result = search(recipe, data)
        self.cv_results_ = results_table(objective, result)
        self.best_index_, self.best_score_ = result.best, result.best_score
        self.best_params_ = dict(self.cv_results_["params"][result.best])
        self.n_splits_, self.space_ = len(objective.splits), result.space
        self.edges_, self.timed_out_ = edges(result), result.timed_out
        self._slope = (
            calibrate(recipe, data, result.best_point, objective) if self.probability else None
        )
        del objective  # the refit needs the memory
        self.best_estimator_ = refit(recipe, data, result.best_point)
        self.classes_ = self.best_estimator_[-1].classes_
        if edge_matters(result):
            advice = "A wider `space` may hold a better one."
            warnings.warn(f"{describe_edges(self.edges_)} {advice}", EdgeWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        X = self._read(X, reset=False)
        return self.best_estimator_.predict(X)

    def decision_function(self, X: Any) -> np.ndarray:
        X = self._read(X, reset=False)
        return self.best_estimator_.decision_function(X)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated probabilities. The predicted class always has the highest."""
        X = self._read(X, reset=False)
        if self._slope is None:
            raise ValueError("This model was fitted with probability=False. Fit it again.")
        return probabilities(pair_decisions(self.best_estimator_, X), self._slope)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = self.preprocess is not None
        return tags

    def _recipe(self) -> Recipe:
        return Recipe(
            tuner=self.tuner,
            budget=default_budget(self.tuner) if self.budget is None else self.budget,
            space=self.space,
            kernel=self.kernel,
            resampling=self.cv,
            metric="accuracy" if self.scoring is None else self.scoring,
            positive=self.positive,
            class_weight=self.class_weight,
            preprocess=self.preprocess,
            time_limit=self.time_limit,
            jobs=self.n_jobs,
            memory=self.memory,
            seed=_seed_of(self.random_state),
        )

    def _read(self, X: Any, reset: bool) -> Any:
        if reset:
            self._text: TextColumns | None = None
        else:
            check_is_fitted(self)
        if holds_text(X) or (self._text is not None and isinstance(X, np.ndarray | list)):
            X = pd.DataFrame(X)
        if not isinstance(X, pd.DataFrame):
            return validate_data(
                self,
                X,
                reset=reset,
                accept_sparse="csr",
                accept_large_sparse=False,
                dtype=np.float64,
                ensure_all_finite="allow-nan",
                ensure_min_samples=2 if reset else 1,
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset and self.preprocess in BUILT_IN_STEPS:
            self._text = TextColumns(X)
        return X if self._text is None else self._text.tidy(X)


def _seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return int(np.random.default_rng(random_state).integers(2**31))
