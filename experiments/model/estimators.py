"""`TunedSVC` and `TunedSVR`: scikit-learn estimators that tune themselves when they are fitted."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from svmtune.evaluation.tasks.scorers import against_the_rest
from svmtune.experiments.model.calibration import with_winners
from svmtune.experiments.model.tuned_svm import TunedSVM
from svmtune.experiments.spaces import SpaceLike

_MANUAL = """An SVM that searches for its own kernel and parameters, then refits on all rows.

    Parameters
    ----------
    tuner : a name such as "pso" or "ga(population=20)", a `Tuner`, or a `Tuner` class.
    budget : the number of points to score.
    space : ranges such as {{"C": (0.1, 1000)}}. The others follow the data's own distances.
    kernel : "auto", a kernel's name such as "rbf", "precomputed", or a function.
    blend : whether to join the best few SVMs of kernel="auto".
    features : "mask" or "weights", to search the columns too.
    size_penalty : the share of the fitness that goes to leaving columns out.
    cv : a name such as "kf5", a number of folds, a splitter or a list of index pairs.
        By default 5 folds, or fewer above 1000 rows.
    time : what orders the rows in time: a column, "rows", "none", or "auto" to find dates
        or recognise a series.
    preprocess : "auto", "standard", "ranks", "no-scale", None, or a transformer that replaces
        the built-in steps. It is fitted inside each fold.
    {}
    time_limit : seconds for the whole of `fit`.
    n_jobs : threads, as in scikit-learn. The result does not depend on it.
    memory : a cap on the search's memory, such as "2GB".
    random_state : seeds the folds and the tuner.

    Attributes
    ----------
    best_estimator_ : a plain scikit-learn pipeline, which predicts without svmtune.
    best_params_, best_score_, best_index_, cv_results_, n_splits_ : as in `GridSearchCV`.
        `best_score_` is optimistic, since the search chose by it. `scoring_` names its metric.
    description_ : the model in words.
    cv_ : the procedure that was used, such as "kf3", or "blocked3" for a series.
    importances_, importance_spreads_ : by column; measured on held-out rows, on first use.
    selected_ : the columns that the model uses.
    coef_, intercept_ : of a linear kernel, for the columns of `best_estimator_`'s last step.
    space_ : the box that was searched.
    edges_ : the parameters that ended at the "lower" or "upper" end of their range.
    timed_out_ : whether `time_limit` ended the search.
    """


class TunedSVC(ClassifierMixin, TunedSVM):
    __doc__ = _MANUAL.format(
        """scoring : accuracy, balanced_accuracy, f1, mcc, roc_auc or a scikit-learn scorer.
    positive : the positive class of two. By default 1, true, yes or positive, else the rarer.
    class_weight : None, "balanced" or a mapping from class to weight.
    probability : whether to offer `predict_proba`. For two classes, `threshold_` parts them."""
    )
    _task = "classification"

    def __init__(
        self,
        tuner: Any = "auto",
        *,
        budget: int | None = None,
        space: SpaceLike = None,
        kernel: Any = "auto",
        blend: bool = False,
        features: str | None = None,
        size_penalty: float = 0.0,
        cv: Any = None,
        time: str = "auto",
        scoring: Any = "accuracy",
        positive: Any = None,
        class_weight: Any = None,
        preprocess: Any = "auto",
        probability: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @property
    def classes_(self) -> Any:
        return self._fitted.svm.classes

    @property
    def threshold_(self) -> float:
        """The probability of the second of two classes above which it is predicted."""
        calibration = self._fitted.calibration
        if calibration is None or len(self.classes_) > 2:
            raise AttributeError("threshold_ needs two classes, and probability=True.")
        return calibration.threshold(1)

    def decision_function(self, X: Any) -> np.ndarray:
        """As `SVC`'s, except that the predicted class is highest in a tied vote too."""
        decisions, classes = self._fitted.svm.decisions(self._read(X)), len(self.classes_)
        if classes == 2:
            return -decisions[:, 0]
        return with_winners(against_the_rest(decisions, classes), decisions)

    @available_if(lambda self: self.probability)
    def predict_proba(self, X: Any) -> np.ndarray:
        """Calibrated to the classes' real shares. Without weights, the label has the highest."""
        if (calibration := self._fitted.calibration) is None:
            raise ValueError("This model was fitted with probability=False. Fit it again.")
        return calibration.probabilities(self._fitted.svm.decisions(self._read(X)))

    def _checked_target(self, y: np.ndarray) -> np.ndarray:
        check_classification_targets(y)
        return y


class TunedSVR(RegressorMixin, TunedSVM):
    __doc__ = _MANUAL.format("scoring : r2, rmse, mae, mape or a scikit-learn scorer.")
    _task = "regression"

    def __init__(
        self,
        tuner: Any = "auto",
        *,
        budget: int | None = None,
        space: SpaceLike = None,
        kernel: Any = "auto",
        blend: bool = False,
        features: str | None = None,
        size_penalty: float = 0.0,
        cv: Any = None,
        time: str = "auto",
        scoring: Any = "r2",
        preprocess: Any = "auto",
        time_limit: float | None = None,
        n_jobs: int | None = None,
        memory: str | int | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    def _checked_target(self, y: np.ndarray) -> np.ndarray:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
