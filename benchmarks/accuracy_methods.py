"""The data sets and the methods of accuracy.py."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, KFold, ParameterGrid, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from svmtune import TunedSVC, TunedSVR, load_dataset
from svmtune.tuners import make_tuner

OURS, BLENDED, RBF, GRID = "svmtune", "svmtune, blended", "svmtune, RBF", "GridSearchCV, RBF"
UNSAMPLED = "RBF, searched on all rows"
# Which of the 121 sets, and at most how many of their rows.
PARTS = {
    "uci121": ("rows >= 200 and classes <= 10 and features <= 170", 900),
    "large": ("rows > 10000", 20_000),
}
REGRESSION_ROWS, SMALLEST_CLASS = 900, 10
CLASS_GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
NUMBER_GRID = CLASS_GRID | {"C": 2.0 ** np.arange(-3, 14, 2), "epsilon": [0.01, 0.1, 0.5]}
TIMED_POINTS = 8  # of NUMBER_GRID, which can take SVR an hour


def catboost(kind: str) -> Any:
    import catboost

    return getattr(catboost, kind)(
        thread_count=1, verbose=False, allow_writing_files=False, random_seed=0
    )


def _methods(ours: type, grid: dict[str, Any], kind: str) -> dict[str, Callable[[], Any]]:
    return {
        OURS: ours,
        BLENDED: partial(ours, blend=True),
        RBF: partial(ours, kernel="rbf"),
        # The engine gives GridSearchCV's scores. Its time is that of the real one.
        GRID: partial(ours, kernel="rbf", tuner=make_tuner("grid", **grid), cv="kf5"),
        "CatBoost": partial(catboost, f"CatBoost{kind}"),
        "random forest": partial(getattr(ensemble, f"RandomForest{kind}"), random_state=0),
        "histogram boosting": partial(
            getattr(ensemble, f"HistGradientBoosting{kind}"), random_state=0
        ),
    }


METHODS = {
    "uci121": _methods(TunedSVC, CLASS_GRID, "Classifier"),
    "regression": _methods(TunedSVR, NUMBER_GRID, "Regressor"),
    "large": {
        OURS: TunedSVC,
        RBF: partial(TunedSVC, kernel="rbf"),
        UNSAMPLED: partial(TunedSVC, kernel="rbf", budget=50),
    },
    "fields": {
        OURS: TunedSVC,
        RBF: partial(TunedSVC, kernel="rbf"),
        "RBF, unscaled": partial(TunedSVC, kernel="rbf", preprocess="no-scale"),
        "linear": partial(TunedSVC, kernel="linear"),
        "SVC()": partial(TunedSVC, tuner="default", preprocess="no-scale"),
    },
}


@dataclass(frozen=True)
class Case:
    collection: str
    name: str
    X: Any
    y: np.ndarray
    has_rare_class: bool = False  # where accuracy says nothing

    @property
    def splits(self) -> list[tuple[np.ndarray, np.ndarray]]:
        kind = KFold if self.collection == "regression" else StratifiedKFold
        folds = 5 if self.collection in ("fields", "large") else 3
        repeats = 5 if self.collection == "fields" and len(self.y) < 500 else 1
        splitters = (kind(folds, shuffle=True, random_state=seed) for seed in range(repeats))
        splits = [split for each in splitters for split in each.split(self.y, self.y)]
        return splits[:1] if self.collection == "large" else splits

    def fit(self, make: Callable[[], Any], rows: np.ndarray) -> Any:
        model = make()
        if self.has_rare_class:
            model.set_params(scoring="balanced_accuracy", class_weight="balanced")
        return model.fit(self.X[rows], self.y[rows])

    def score(self, model: Any, rows: np.ndarray) -> float:
        """Accuracy, or the RMSE in standard deviations of the target."""
        predicted, truth = np.ravel(model.predict(self.X[rows])), self.y[rows]
        if self.collection == "regression":
            return float(np.sqrt(np.mean((predicted - truth) ** 2)) / self.y.std())
        if self.has_rare_class:
            return balanced_accuracy_score(truth, predicted)
        return float(np.mean(predicted == truth))


def cases(data: Path, collection: str) -> Iterator[Case]:
    """In the order of their names. The design was chosen on those at even places."""
    folder, most_rows = data / ("uci121" if collection in PARTS else collection), REGRESSION_ROWS
    paths = sorted(folder.glob("*.csv.gz"), key=_name)
    if collection == "fields":
        for path in [*paths, data / "formats" / "oh5.wc.arff"]:
            found = load_dataset(path)
            X = pd.get_dummies(found.X).to_numpy(float) if hasattr(found.X, "iloc") else found.X
            yield Case(collection, _name(path), X, found.y, "mortality" in path.name)
        return
    if collection in PARTS:
        condition, most_rows = PARTS[collection]
        names = set(pd.read_csv(folder / "index.csv").query(condition)["name"])
        paths = [path for path in paths if _name(path) in names]
    for path in paths:
        table = pd.read_csv(path).drop(columns="dteday", errors="ignore")
        table = table.sample(min(len(table), most_rows), random_state=0)
        if collection in PARTS:
            table = table[table.groupby("class")["class"].transform("size") >= SMALLEST_CLASS]
        X = pd.get_dummies(table.iloc[:, :-1]).to_numpy(float)
        yield Case(collection, _name(path), X, table.iloc[:, -1].to_numpy())


def time_grid_search(case: Case, rows: np.ndarray) -> float:
    """CPU seconds of GridSearchCV with 5 folds; for regression, from a sample of its points."""
    y, is_regression = case.y[rows], case.collection == "regression"
    grid = NUMBER_GRID if is_regression else CLASS_GRID
    points = [{f"svm__{name}": [at[name]] for name in at} for at in ParameterGrid(grid)]
    timed = points
    if is_regression:
        y = (y - y.mean()) / y.std()
        timed = np.random.default_rng(0).choice(points, TIMED_POINTS, replace=False).tolist()
    model = Pipeline([("scale", StandardScaler()), ("svm", SVR() if is_regression else SVC())])
    began = time.process_time()
    GridSearchCV(model, timed, refit=not is_regression).fit(case.X[rows], y)
    return (time.process_time() - began) * len(points) / len(timed)


def _name(path: Path) -> str:
    return path.name.partition(".")[0]
