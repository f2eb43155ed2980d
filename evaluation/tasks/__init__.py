"""The tasks. Each owns all that depends on whether y is classes or numbers."""

from typing import Any

import numpy as np

from svmtune.evaluation.metrics import Metric
from svmtune.evaluation.problem import Problem
from svmtune.evaluation.tasks.classification import Classification
from svmtune.evaluation.tasks.regression import Regression
from svmtune.evaluation.tasks.task import Coding, Task

__all__ = ["TASKS", "Classification", "Coding", "Regression", "Task", "find_task", "resolve_metric"]

TASKS: dict[str, type[Task]] = {task.name: task for task in (Classification, Regression)}


def find_task(name: str) -> type[Task]:
    if name not in TASKS:
        raise ValueError(f"Unknown task {name!r}. Choose from {', '.join(TASKS)}.")
    return TASKS[name]


def resolve_metric(metric: Any, classes: Any, positive: Any = None) -> Metric:
    """A metric of these classes, by name or as a scikit-learn scorer."""
    labels = np.tile(np.asarray(classes), 2)
    return Classification(Problem(None, labels), positive=positive).metric(metric)
