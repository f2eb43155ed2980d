"""Turn a tested search into the record that the store keeps."""

import json
from typing import Any

import numpy as np

from svmtune.experiments.procedure import Found
from svmtune.experiments.results.records import (
    Outcome,
    Subsets,
    pack_floats,
    pack_history,
    pack_subsets,
)
from svmtune.experiments.study.testing import Tested
from svmtune.tuners.scores import Scale


def make_outcome(
    found: Found,
    marks: list[tuple[int, float]],
    at: np.ndarray,
    tested: Tested,
    unconverged: int,
    features: str | None,
) -> Outcome:
    """`marks` holds the CPU seconds by evaluations spent, and `at` the tested evaluations."""
    result, leading = found.result, found.result.leaders
    points, scores, details, subsets = result.points, result.scores, dict(tested.figures), None
    if features:
        subsets = _subsets(found, features)
        scores = _tidy(found.split_scores().mean(axis=1))
        points = points[:, : len(found.objective.learner.coordinates.svm_axes)]
        if features == "weights":
            weights = subsets.columns[result.best]
            details["weights"] = ";".join(f"{weight:.6g}" for weight in weights[weights > 0])
    elif found.searched_kernels:
        points = _without_candidates(found)
        steps = {name: found.params.get(name) for name in ("scaling", "column_weights")}
        details |= {"chosen": found.description, "chosen_kernel": found.params["kernel"], **steps}
    tests = np.full(result.evaluations, np.nan)
    tests[at] = _tidy(tested.scores)
    batches = np.cumsum(result.batch_sizes).searchsorted(np.append(leading, result.best) + 1) + 1
    seconds = np.interp(leading + 1, *np.array(marks).T)
    leaders = [leading + 1, batches[:-1], seconds, scores[leading], tests[leading], points[leading]]
    return Outcome(
        status="timeout" if result.timed_out else "ok",
        validation=float(scores[result.best]),
        test=float(tests[result.best]),
        evaluations=result.evaluations,
        seconds=marks[-1][1],
        correct=None if tested.hits is None else int(tested.hits.sum()),
        wrong=None if tested.hits is None else int((~tested.hits).sum()),
        unconverged=int(unconverged),
        clipped=result.clipped,
        best_evaluation=result.best + 1,
        best_batch=int(batches[-1]),
        point=pack_floats(points[result.best]),
        leaders=pack_floats(np.column_stack(leaders)),
        history=pack_history(points, scores, tests if len(at) == result.evaluations else None),
        generation=result.generation_size,
        details=pack_details(details),
        subsets=subsets and pack_subsets(subsets),
    )


def pack_details(details: dict[str, Any]) -> str | None:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)

    return json.dumps(details, default=plain) if details else None


def _tidy(scores: np.ndarray) -> np.ndarray:
    """Rounded as a search's scores are, so that ties stay ties."""
    return np.where(np.isfinite(scores), Scale().tidy(scores.tolist()), np.nan)


def _without_candidates(found: Found) -> np.ndarray:
    """The points of kernel auto on the RBF kernel's axes, with NaN where a kernel has no gamma."""
    names = [name for name in ("C", "gamma", "epsilon") if name in found.params]
    chosen = map(found.params_at, range(found.result.evaluations))
    return np.log2(np.array([[params[name] for name in names] for params in chosen], dtype=float))


def _subsets(found: Found, features: str) -> Subsets:
    learner, points, fitness = found.objective.learner, found.result.points, found.result.scores
    columns = learner.coordinates.factors(points)
    if found.recipe.features == "filter":  # its switches stand by rank, not by column
        _, first, kinds = np.unique(columns.sum(axis=1), return_index=True, return_inverse=True)
        columns = np.array([learner.column_factors(point) for point in points[first]])[kinds]
    elif found.recipe.features is None:
        fitness = fitness * (1 - found.recipe.size_penalty)
    return Subsets(fitness, columns > 0 if features == "mask" else columns)
