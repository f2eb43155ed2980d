"""What stored runs depend on: the settings, each data set, and each method."""

from dataclasses import replace
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.resampling import derive_seed
from svmtune.experiments.procedure.recipe import AUTO
from svmtune.experiments.spaces import make_space, own_space, space_text
from svmtune.experiments.study import plugins
from svmtune.experiments.study.methods import PlannedMethod
from svmtune.experiments.study.plan import Plan, PlannedData
from svmtune.tuners import tuner_fingerprint, tuner_name

Facts = dict[str, dict[str, Any]]
NO_FACTS: Facts = {"settings": {}, "data": {}, "methods": {}}
# What a store of format 1 left unsaid.
FORMER_SETTINGS = {
    "task": "classification",
    "features": "None",
    "blend": "False",
    "size_penalty": "None",
    "higher_is_better": "True",
}
# A data set's fact is its fingerprint, then the marks of these, where they apply.
DATA_PARTS = {
    "time": "its folds' order in time; --time none gives random folds",
    "weights": "its rows' weights",
    "positive": "its positive class, which is no longer the last by default",
}

# Built-in tuners that search otherwise than in an earlier release, whose runs must not mix in.
_REVISED = {"auto": "0.2"}
_SETTINGS = (
    *("protocol", "seed", "positive", "class_weight", "engine", "time_limit"),
    *("binarise", "min_rows", "min_class_rows", "features", "blend"),
)


def gather_facts(plan: Plan) -> Facts:
    settings, recipe = plan.settings, plan.recipe
    outer = settings.outer if settings.nested else None
    values = {key: getattr(settings, key) for key in _SETTINGS} | {
        "task": recipe.task,
        "preprocess": settings.usual_preprocess,
        "size_penalty": settings.size_penalty if settings.features else None,
        "folds": None if settings.nested else settings.folds,
        "outer": f"kf{outer}" if isinstance(outer, int) else outer,
        "metric": plan.metric.name,
        "higher_is_better": not plan.metric.is_loss,
        "the code of the objective": tuner_fingerprint(plan.objective),
        "the code of the metric, preprocessing or outer splitter": tuner_fingerprint(
            [settings.metric, settings.preprocess, outer]
        ),
    }
    return {
        "settings": {key: plugins.describe(value) for key, value in values.items()},
        "data": {name: _data_fact(plan, data) for name, data in plan.datasets.items()},
        "methods": {each.key: _method_fact(each) for each in plan.methods + plan.check_methods},
    }


def _data_fact(plan: Plan, data: PlannedData) -> str:
    problem, settings, marks = data.entry.problem, plan.settings, {}
    if problem.time is not None:
        # A number of folds has the name of random ones in a key, but follows time.
        counts = [each for each in (settings.outer, *settings.resampling) if isinstance(each, int)]
        marks["time"] = derive_seed(problem.time, str([*counts, plan.recipe.horizon]))
    if problem.weights is not None:
        marks["weights"] = derive_seed(problem.weights)
    if settings.positive is None and _last_class_would_differ(plan, data):
        marks["positive"] = 0
    return " ".join([data.entry.fingerprint, *(f"{part}={marks[part]}" for part in marks)])


def _last_class_would_differ(plan: Plan, data: PlannedData) -> bool:
    """Whether scores differ from those of 0.1.0, whose positive class was the last."""
    task = data.task
    if task.classes is None or task.positive in (None, task.classes[-1]):
        return False
    guesses = np.random.default_rng(0).normal(size=(1, len(task.truth), 1))
    predictions = Predictions((guesses[..., 0] < 0.3).astype(np.int32), guesses)
    now, before = (
        each.metric(plan.recipe.metric).measure(task.truth, predictions, task.problem.X)
        for each in (task, type(task)(task.problem, task.classes[-1]))
    )
    return not np.allclose(now, before, rtol=1e-9)


def _method_fact(each: PlannedMethod) -> dict[str, str]:
    recipe = each.method.recipe
    fact = {"tuner": each.entrant.spelling, "code": each.code}
    fact["code"] += _REVISED.get(tuner_name(each.entrant.tuner), "")
    if recipe.kernel == AUTO:
        fact["preprocess"] = plugins.describe(recipe.preprocess)
        recipe = replace(recipe, kernel="rbf")
    if callable(recipe.space):
        return fact | {"space": plugins.describe(recipe.space)}
    if recipe.own_objective is None:
        return fact | {"space": space_text(make_space(recipe.kernel, recipe.space, recipe.task))}
    box = own_space(recipe.space)
    return fact | {"space": space_text(box), "the default point": str(box.default.tolist())}
