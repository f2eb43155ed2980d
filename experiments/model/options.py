"""Turn the options of `tune`, as users type them, into what the objective takes."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral
from typing import Any

from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

from svmtune.evaluation import make_preprocessor
from svmtune.evaluation.data import Dataset
from svmtune.evaluation.data.labels import whole_number
from svmtune.evaluation.data.wording import names_of, quoted


def find_positive(dataset: Dataset, positive: Any) -> Any:
    """The positive class of two, by default the last; None where there are more."""
    if dataset.classes == 2:
        last = max(dataset.class_counts)
        return last if positive is None else _find_class(dataset, positive, "--positive")
    if positive is not None:
        raise ValueError(f"--positive needs two classes, but there are {dataset.classes}.")
    return None


def read_class_weight(dataset: Dataset, class_weight: str | Mapping[Any, float] | None) -> Any:
    """None, "balanced", or a mapping from the data's own labels; text is "yes=5,no=1"."""
    if class_weight is None or class_weight == "balanced":
        return class_weight
    if isinstance(class_weight, str):
        pairs: Any = [part.rpartition("=")[::2] for part in class_weight.split(",")]
    else:
        pairs = list(class_weight.items())
    try:
        weights = [float(weight) for _, weight in pairs]
    except ValueError:
        weights = [0.0]
    if not all(0 < weight < float("inf") for weight in weights):
        raise ValueError(
            "--class-weight is balanced, or weights above zero such as yes=5,no=1; "
            f"not {quoted(class_weight)}."
        )
    labels = [_find_class(dataset, name, "--class-weight") for name, _ in pairs]
    return dict(zip(labels, weights, strict=True))


def make_preprocess(dataset: Dataset, scale: bool, select: int | None) -> Any:
    steps = "standard" if scale else "no-scale"
    if select is None:
        return steps
    if not isinstance(select, Integral) or select < 1:
        raise ValueError(f"--select takes a number of columns from 1 up, not {select!r}.")
    return make_pipeline(make_preprocessor(dataset.X, steps), SelectKBest(k=select))


@contextmanager
def quiet_selection() -> Iterator[None]:
    """A column that is constant in one fold ranks last, and a large K keeps all, as is meant."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"sklearn\.feature_selection")
        yield


def _find_class(dataset: Dataset, name: Any, flag: str) -> Any:
    text = str(name).strip()
    for label in dataset.class_counts:
        if label == name or text == str(label) or label == whole_number(text):
            return label
    raise ValueError(
        f"{flag} names {quoted(name)}, but the classes are {names_of(dataset.class_counts, 10)}."
    )
