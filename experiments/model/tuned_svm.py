"""What `TunedSVC` and `TunedSVR` share: scikit-learn's conventions around one tuning."""

import math
import warnings
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from time import monotonic
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from svmtune.evaluation.blend import AnySVM
from svmtune.evaluation.data.cells import is_date
from svmtune.evaluation.data.dates import read_dates
from svmtune.evaluation.data.names import named_like_birthday
from svmtune.evaluation.preprocessing import as_table
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.series import looks_like_series
from svmtune.experiments.model.calibration import Calibration
from svmtune.experiments.model.importances import measure_importances
from svmtune.experiments.model.probabilities import search_for_probabilities
from svmtune.experiments.model.training import (
    Tuned,
    deadline_of,
    fit_until,
    make_recipe,
    refitting_splits,
    search_until,
)
from svmtune.experiments.procedure import Choice, fit
from svmtune.experiments.procedure.boxes import edges

_SAME_IN_A_RECIPE = (
    *("tuner", "budget", "space", "kernel", "blend", "features", "size_penalty"),
    *("positive", "class_weight", "preprocess", "memory"),
)
_NO_COLUMNS = pd.DataFrame()


class EdgeWarning(UserWarning):
    """The best point lies on an edge of the space, so a better one may lie beyond it."""


@dataclass(frozen=True, eq=False)
class _Fitted:
    """A fit, with what is made from it only when it is asked for."""

    svm: AnySVM
    calibration: Calibration | None
    choice: Choice
    problem: Problem
    names: list[Any]

    @cached_property
    def pipeline(self) -> Any:
        return self.svm.to_pipeline()

    @cached_property
    def importances(self) -> pd.DataFrame:
        recipe, problem = self.choice.recipe, self.problem
        task, splits = recipe.task_of(problem), refitting_splits(recipe, problem)
        models = [fit(self.choice, problem.take(rows)) for rows, _ in splits]
        return measure_importances(task, task.metric(recipe.metric), splits, models, self.names)


class TunedSVM(BaseEstimator):
    _task: ClassVar[str]

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Search, then refit. Rows that share a value of `groups` stay in one fold."""
        options = self.get_params(deep=False)
        time, self._dropper = _dates(options["time"], _with_text_as_dates(options, X))
        X, y = self._read(X, reset=True), column_or_1d(y, warn=True)
        if missing := np.count_nonzero(pd.isna(y)):
            raise ValueError(f"Input y contains NaN: drop the {missing} rows that have no label.")
        y = self._checked_target(y)
        check_consistent_length(X, y, groups)
        recipe = make_recipe(
            task=self._task,
            resampling=options["cv"],
            metric=options["scoring"],
            jobs=options["n_jobs"],
            seed=_seed_of(options["random_state"]),
            **{name: options[name] for name in _SAME_IN_A_RECIPE if name in options},
        )
        may_be_series = time is None and options["time"] == "auto"
        if options["time"] == "rows" or (may_be_series and looks_like_series(X, y)):
            time = np.arange(len(y))
        problem = recipe.readable(Problem(X, y, groups, time, sample_weight))
        recipe = recipe.settled(problem)
        searcher = search_for_probabilities if options.get("probability") else search_until
        found = searcher(recipe, problem, deadline := deadline_of(options["time_limit"]))
        svm = found.finished(fit_until(found.choice, problem, deadline))
        names = list(getattr(X, "columns", range(math.prod(X.shape[1:]))))
        self._fit = _Fitted(svm, found.calibration, found.choice, problem, names)
        self.cv_results_ = _results_table(found)
        self.best_index_, self.best_params_ = found.result.best, found.params
        self.best_score_ = float(self.cv_results_["mean_test_score"][self.best_index_])
        self.description_, self.scoring_ = found.description, found.metric.name
        self.cv_, self.n_splits_ = recipe.inner_procedure(problem), found.by_split.shape[1]
        self.space_, self.edges_ = found.chosen.space, edges(found.chosen)
        self.timed_out_ = found.result.timed_out or monotonic() >= deadline
        if sentence := found.on_edge:
            warnings.warn(sentence, EdgeWarning, stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._fitted.svm.predict(self._read(X))

    @property
    def best_estimator_(self) -> Any:
        pipeline = self._fitted.pipeline
        return Pipeline([("dates", self._dropper), *pipeline.steps]) if self._dropper else pipeline

    @property
    def importances_(self) -> pd.Series:
        return self._fitted.importances["importance"]

    @property
    def importance_spreads_(self) -> pd.Series:
        return self._fitted.importances["spread"]

    @property
    def selected_(self) -> list[Any]:
        used, names = self._fitted.svm.used_columns, self._fitted.names
        return names if used is None else [names[place] for place in np.flatnonzero(used)]

    @property
    def coef_(self) -> Any:
        return self.best_estimator_[-1].coef_

    @property
    def intercept_(self) -> np.ndarray:
        return self.best_estimator_[-1].intercept_

    @property
    def _fitted(self) -> _Fitted:
        check_is_fitted(self)
        return self._fit

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fit")

    def __sklearn_tags__(self) -> Any:
        tags, options = super().__sklearn_tags__(), vars(self)
        tags.input_tags.pairwise = options["kernel"] == "precomputed"
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = options["preprocess"] is not None
        tags.input_tags.allow_nan &= not tags.input_tags.pairwise
        return tags

    def _keep(self, arguments: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def _checked_target(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _read(self, X: Any, reset: bool = False) -> Any:
        if isinstance(X, pd.DataFrame | pd.Series) or _holds_text(X):
            X = as_table(X, for_transformer=hasattr(vars(self)["preprocess"], "transform"))
            X = validate_data(self, X, reset=reset, skip_check_array=True)
            return self._dropper.transform(X) if self._dropper else X
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=np.float64,
            ensure_all_finite="allow-nan",
            ensure_min_samples=2 if reset else 1,
        )


def _holds_text(X: Any) -> bool:
    if not isinstance(X, np.ndarray | list | tuple):
        return False
    array = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    return array.dtype.kind in "OU" and any(isinstance(cell, str) for cell in array.flat)


def _with_text_as_dates(options: dict[str, Any], X: Any) -> Any:
    """`read_csv` leaves dates as text. A user's transformer may need them so."""
    may_find = options["time"] == "auto" and not hasattr(options["preprocess"], "transform")
    for name, kind in X.dtypes.items() if isinstance(X, pd.DataFrame) else ():
        is_wanted = name == options["time"] or (may_find and not named_like_birthday(str(name)))
        if is_wanted and kind.kind == "O":
            cells = X[name].dropna().astype(str)
            if len(cells) > 0.9 * len(X) and all(map(is_date, cells.iloc[:20])):
                try:
                    seconds, _ = read_dates(X[name].map(str).to_numpy(object), str(name))
                except ValueError as error:
                    cure = "Convert it with pd.to_datetime, or pass time='none'."
                    raise ValueError(f"The dates of column {name!r} are unclear. {cure}") from error
                X = X.copy(deep=False)
                X[name] = pd.to_datetime(pd.Series(seconds, X.index).ffill().bfill(), unit="s")
                break
    return X


def _dates(time: str, X: Any) -> tuple[np.ndarray | None, Any]:
    """The rows' times if a column or the index has them, and a step that drops such a column."""
    frame = X if isinstance(X, pd.DataFrame) else _NO_COLUMNS
    if time not in ("auto", "rows", "none", *frame):
        raise ValueError(f"time is 'auto', 'rows', 'none' or a column's name, not {time!r}.")
    dated = [name for name, kind in frame.dtypes.items() if kind.kind == "M"]
    columns, dropper = [time] if time in frame else dated[:1], None
    values = frame[columns[0]] if columns else frame.index
    if columns:
        dropper = ColumnTransformer(
            [("time", "drop", columns)], remainder="passthrough", verbose_feature_names_out=False
        )
        dropper.set_output(transform="pandas").fit(frame)
    is_dated = columns or isinstance(values, pd.DatetimeIndex | pd.PeriodIndex)
    if time in ("rows", "none") or not is_dated:
        return None, dropper
    if values.hasnans or (columns and values.dtype.kind == "O"):
        raise ValueError("Every row's time must be a date or a number. Or pass time='none'.")
    return pd.factorize(values, sort=True)[0], dropper


def _results_table(found: Tuned) -> dict[str, Any]:
    """Every evaluation, in the form of `GridSearchCV.cv_results_`."""
    params, by_split, means = found.history, found.by_split, found.scores
    losses = np.nan_to_num(-means.round(12), nan=np.inf)
    return {
        **{f"param_{name}": np.array([each.get(name) for each in params]) for name in params[0]},
        "params": params,
        **{f"split{number}_test_score": scores for number, scores in enumerate(by_split.T)},
        "mean_test_score": means,
        "std_test_score": np.where(np.isinf(by_split), np.nan, by_split).std(axis=1),
        "rank_test_score": (1 + np.searchsorted(np.sort(losses), losses)).astype(np.int32),
    }


def _seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return int(np.random.default_rng(random_state).integers(2**31))
