"""Classification: one SVM for each pair of classes, and a vote."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from svmtune.evaluation.engine.interface import ClassPairs, Fold, Predictions
from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.resampling import UnsuitableProcedure
from svmtune.evaluation.tasks.class_metrics import MAIN_METRICS, class_metric
from svmtune.evaluation.tasks.task import Coding, Task, checked_weights

_POSITIVE_WORDS = ("true", "yes", "positive")


@dataclass(frozen=True, eq=False)
class ClassCoding(Coding):
    """A class stands as its place among the sorted `classes`."""

    step = "svc"
    classes: np.ndarray
    class_weight: Any = None  # "balanced", or a weight for each class

    def decode(self, values: np.ndarray) -> np.ndarray:
        return self.classes[values]

    def reference_model(self, arguments: dict[str, Any]) -> Any:
        from sklearn.svm import SVC

        weights = self.class_weight
        if isinstance(weights, np.ndarray):
            pairs = zip(self.classes.tolist(), weights.tolist(), strict=True)
            weights = {label: weight for label, weight in pairs if weight > 0}
        # Without a random_state, `fit` draws from NumPy's global generator.
        return SVC(class_weight=weights, random_state=0, **arguments)

    def decode_sum(self, coefficients: np.ndarray, intercepts: np.ndarray) -> tuple[Any, Any]:
        return coefficients, intercepts

    def examples(self, places: np.ndarray) -> np.ndarray:
        return self.classes[places]


class Classification(Task):
    name = "classification"
    coding_type = ClassCoding
    default_metric = "accuracy"
    aliases: ClassVar[dict[str, str]] = {"auc": "roc_auc", "matthews_corrcoef": "mcc"}
    classes: np.ndarray

    def __init__(self, problem: Problem, positive: Any = None, class_weight: Any = None) -> None:
        super().__init__(problem)
        self.classes, codes = _code_labels(problem.y)
        self.truth = self.strata = codes.astype(np.int32)
        self.sizes = np.bincount(codes)
        self.machine, self.pairs = ClassPairs(len(self.classes)), math.comb(len(self.classes), 2)
        self._was_told_positive = positive is not None
        self.positive_place = self._find_positive(positive)
        if len(self.classes) == 2:
            self.positive = self.classes.tolist()[self.positive_place]
        self.class_weight = self._by_class = class_weight
        if isinstance(class_weight, Mapping):
            self._weigh_classes(class_weight)
        elif class_weight not in (None, "balanced"):
            raise ValueError(
                "class_weight is 'balanced' or a mapping from class to weight, "
                f"not {class_weight!r}."
            )

    def place_of(self, name: Any, option: str) -> int:
        """The class that a user names, in a flag's text or by its value."""
        labels, text = self.classes.tolist(), str(name).strip()
        for spell in (str, str.lower, _number):
            for place, label in enumerate(labels):
                if spell(text) is not None and spell(str(label)) == spell(text):
                    return place
        if name in labels:
            return labels.index(name)
        raise ValueError(f"{option} names {name!r}, but the classes are {labels[:20]}.")

    def coding(self, drawn: np.ndarray) -> ClassCoding:
        return ClassCoding(self.classes, self._by_class)

    def engine_model(self, arguments: dict[str, Any]) -> Any:
        return ClassCoding(self.classes).reference_model(
            arguments | {"decision_function_shape": "ovo"}
        )

    def targets(self, drawn: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.truth[rows]

    def target_columns(self, drawn: np.ndarray) -> np.ndarray:
        return (self.truth[drawn, None] == np.unique(self.truth[drawn])).astype(float)

    def restorer(
        self, folds: Sequence[Fold], rows: Sequence[np.ndarray]
    ) -> Callable[[Predictions], Predictions]:
        return _as_they_are

    def adopt(self, coding: Any, predictions: Predictions, rows: np.ndarray) -> Predictions:
        places = np.searchsorted(self.classes, coding.classes)
        return Predictions(places[predictions.values], predictions.decisions)

    def labels(self, values: np.ndarray) -> np.ndarray:
        return self.classes[values]

    def can_score(self, rows: np.ndarray) -> bool:
        return bool(np.bincount(self.truth[rows], minlength=len(self.classes)).all())

    def evidence(self, metric: Metric) -> float:
        if metric.row_scores is not None:
            return len(self.truth)
        # A score that gives every class a say is only as sure as its small classes allow.
        return len(self.sizes) ** 2 / float((1 / self.sizes).sum())

    def too_small(self, metric: Metric) -> Exception:
        # Each fold has a model of its own, so pooled decision values would not be comparable.
        return UnsuitableProcedure(
            f"{metric.name} ranks the rows within each fold, but some folds lack a class. Use "
            "fewer and larger folds, such as kf2, kf3 or 5xkf2, or a metric of labels, such as "
            "balanced_accuracy."
        )

    def _find_positive(self, positive: Any) -> int:
        """The one named; else 1, true, yes or positive; else the rarer, or the last."""
        labels = self.classes.tolist()
        if positive is not None:
            if len(labels) != 2:
                raise ValueError(
                    f"The positive class, {positive!r}, must be one of two, but the classes are "
                    f"{labels[:20]}. Leave it out."
                )
            return self.place_of(positive, "The positive class")
        for place, label in enumerate(map(str, labels)):
            if _number(label) == 1 or label.strip().lower() in _POSITIVE_WORDS:
                return place
        return len(labels) - 1 - int(self.sizes[::-1].argmin())

    def _weigh_classes(self, weights: Mapping[Any, float]) -> None:
        given = {self.place_of(name, "The class weight"): weights[name] for name in weights}
        labels = self.classes.tolist()
        values = [given.get(place, 1.0) for place in range(len(labels))]
        self._by_class = checked_weights(values, len(labels), "class_weight", "class")
        if np.count_nonzero(self._by_class) < 2:
            raise ValueError("Two classes or more need a weight above zero.")
        self.class_weight = {labels[place]: float(weight) for place, weight in given.items()}
        self.weights = self.weights * self._by_class[self.truth]

    def _balance(self, drawn: np.ndarray, train: np.ndarray) -> Any:
        if self.class_weight != "balanced":
            return 1.0
        counts = np.bincount(self.truth[drawn])
        return len(drawn) / (np.count_nonzero(counts) * counts[self.truth[train]])

    def _named_metric(self, name: str) -> Metric:
        if own := class_metric(name, len(self.classes), self.positive_place):
            return own
        from svmtune.evaluation.tasks import scorers

        scorer = scorers.named_scorer(name, MAIN_METRICS)
        places = np.arange(len(self.classes))
        # scikit-learn's named scorers take the class 1 as positive.
        names = places[::-1] if len(places) == 2 and self.positive_place == 0 else places
        metric = scorers.of_classes(name, scorer, names, self.truth, None)
        return replace(metric, uses_rows=False)

    def _from_scorer(self, name: str, scorer: Any) -> Metric:
        from svmtune.evaluation.tasks import scorers

        if self.positive is not None:
            scorer = scorers.with_positive(scorer, self.positive, self._was_told_positive)
        return scorers.of_classes(name, scorer, self.classes, self.truth, self.problem.X)


def svc_decisions(decisions: np.ndarray, classes: int) -> np.ndarray:
    """One point's decision values as `SVC(decision_function_shape="ovo")` gives them."""
    return -decisions[:, 0] if classes == 2 else decisions[:, : math.comb(classes, 2)].copy()


def _as_they_are(predictions: Predictions) -> Predictions:
    return predictions


def _number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text)
    return None


def _code_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    try:
        classes, codes = np.unique(y, return_inverse=True)
    except TypeError as error:
        raise ValueError(
            "The labels mix text and numbers. Make them all one or the other."
        ) from error
    if len(classes) < 2:
        raise ValueError(
            f"An SVM needs two classes or more, but y has only one class, {classes.tolist()}."
        )
    if y.dtype.kind == "f" and (classes % 1).any() and len(classes) > len(y) / 2:
        raise ValueError("y looks like a measurement, not like classes. Pass task='regression'.")
    return classes, codes
