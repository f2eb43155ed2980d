"""Try a tuner on small made-up problems, and say what to fix."""

import random
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike

from svmtune.tuners.plugins.lookup import make_tuner
from svmtune.tuners.result import SearchResult
from svmtune.tuners.search import SearchOver, run_search
from svmtune.tuners.space import Space
from svmtune.tuners.tuner import Score, Tuner, tuner_name

_BUDGET = 60
_MOST_REFUSED_CALLS = 1000
_USUAL = Space(
    ("log2_C", "log2_gamma"),
    low=(-2, -15),
    high=(15, 3),
    default=(0, -3),
    hints={"rows": 200, "features": 8, "log2_gamma_scale": -3.0},
)
_SHIFTED = Space(_USUAL.names, low=(20, -31), high=(21, -30), hints=_USUAL.hints)
_OTHERS = {
    "one axis": Space(("log2_C",), (-5,), (15,), hints=_USUAL.hints),
    "five axes, two of them integers, and no hints": Space(
        tuple("abcde"), (-1, 0, 10, 2, 0), (1, 100, 11, 5, 1), integer=(0, 0, 0, 1, 1)
    ),
}

# Scores as a function of points in the unit cube, so that one surface serves every space.
Surface = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Check:
    name: str
    problem: str | None  # what is wrong and how to mend it; None if the check passed

    @property
    def passed(self) -> bool:
        return self.problem is None


class TunerCheckError(ValueError):
    """A tuner failed one or more checks."""


class _Problem(BaseException):
    """Ends one check. Like SearchOver, it has to pass through the tuner's own handlers."""


def check_tuner(tuner: str | Tuner | type[Tuner]) -> None:
    """Raise TunerCheckError, listing what to fix, unless the tuner passes every check."""
    made = make_tuner(tuner)
    checks = run_checks(made)
    if failed := [f"- {check.name}: {check.problem}" for check in checks if not check.passed]:
        heading = f"Tuner {tuner_name(made)} failed {len(failed)} of {len(checks)} checks:"
        raise TunerCheckError("\n".join([heading, *failed]))


def run_checks(tuner: str | Tuner | type[Tuner]) -> list[Check]:
    """The outcome of every check, or only of the first if the tuner cannot run at all."""
    made = make_tuner(tuner)
    checks = []
    python_state, numpy_state = random.getstate(), np.random.get_state()  # noqa: NPY002
    try:
        for name, check in _CHECKS.items():
            try:
                check(made)
                checks.append(Check(name, None))
            except _Problem as problem:
                checks.append(Check(name, str(problem)))
            if not checks[0].passed:
                break
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
    return checks


def _hill(unit: np.ndarray) -> np.ndarray:
    return 1 - np.sqrt(np.mean((unit - 0.7) ** 2, axis=1))


class _Watched(Tuner):
    """Runs a tuner, and stops one that would ignore the end of its search for ever."""

    def __init__(self, tuner: Tuner) -> None:
        self.tuner = tuner
        self.refused = 0

    def search(self, score: Score, space: Space, budget: int, rng: np.random.Generator) -> Any:
        def watched(points: ArrayLike) -> Any:
            try:
                return score(points)
            except SearchOver:
                self.refused += 1
                if self.refused < _MOST_REFUSED_CALLS:
                    raise
            raise _Problem(
                "It keeps calling score after SearchOver. Let that exception pass, or return "
                "when you catch it."
            )

        return self.tuner.search(watched, space, budget, rng)


def _run(
    tuner: Tuner,
    situation: str,
    surface: Surface = _hill,
    space: Space = _USUAL,
    budget: int = _BUDGET,
    seed: int = 0,
) -> SearchResult:
    try:
        box = tuner.settle_space(space)
        return run_search(
            _Watched(tuner),
            lambda points: surface(box.to_unit(points)),
            box,
            budget,
            np.random.default_rng(seed),
            name=tuner_name(tuner),
        )
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        code = getattr(tuner.search, "__code__", None)
        own = [frame for frame in frames if code and frame.filename == code.co_filename]
        place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
        raise _Problem(
            f"It must work {situation}, but raised {type(error).__name__}{place}: {error}"
        ) from error


def _works(situations: dict[str, Surface]) -> Callable[[Tuner], object]:
    return lambda tuner: [_run(tuner, *situation) for situation in situations.items()]


def _check_budget(tuner: Tuner) -> None:
    for budget in (1, 7, 101):
        spent = _run(tuner, f"with a budget of {budget}", budget=budget).evaluations
    if spent < budget / 2 and not tuner.stops_early:
        raise _Problem(
            f"It spent {spent} of {budget} evaluations, which puts it at a disadvantage. Size its "
            "loop by `budget` or restart it; if stopping is intended, set `stops_early = True`."
        )


def _check_bounds(tuner: Tuner) -> None:
    for space in (_USUAL, _SHIFTED):
        result = _run(tuner, f"in the box from {space.low} to {space.high}", space=space)
        if result.clipped:
            raise _Problem(
                f"{result.clipped} of {result.evaluations} points lay outside the box from "
                f"{space.low} to {space.high}, and were scored on its edge instead. Take the "
                "bounds from `space`, and use np.clip(points, space.low, space.high)."
            )


def _global_random_state() -> bytes:
    return cloudpickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _same_search(first: SearchResult, second: SearchResult) -> bool:
    return np.array_equal(first.points, second.points) and first.best == second.best


def _check_seeding(tuner: Tuner) -> None:
    # Move the global generators on, or a tuner that reseeds them could leave them as it found them.
    random.random(), np.random.random()  # noqa: NPY002
    before = _global_random_state()
    first = _run(tuner, "a second time")
    if _global_random_state() != before:
        raise _Problem(
            "It draws from or seeds the global `random` or `np.random`. Use `rng`, and give a "
            "library its own seed with int(rng.integers(2**31))."
        )
    _run(tuner, "with another seed", seed=1, budget=_BUDGET // 2)
    if not _same_search(first, _run(tuner, "a third time")):
        raise _Problem(
            "The same seed gave different points. Draw all randomness from `rng`, and keep no "
            "state on `self` from one search to the next."
        )


def _check_undefined_scores(tuner: Tuner) -> None:
    seen = 0

    def every_third_undefined(unit: np.ndarray) -> np.ndarray:
        nonlocal seen
        seen += len(unit)
        return np.where(np.arange(seen - len(unit), seen) % 3 == 1, np.nan, _hill(unit))

    _run(tuner, "when some scores are undefined, and so hugely negative", every_third_undefined)


def _check_dimensions(tuner: Tuner) -> None:
    for description, space in _OTHERS.items():
        try:
            tuner.settle_space(space)
        except ValueError:
            continue  # its options name axes that this space lacks, and it says so before any work
        _run(tuner, f"with {description} (read the size from len(space.low))", space=space)


def _check_direction(tuner: Tuner) -> None:
    """A maximiser ends higher on a hill when shown the hill than when shown it upside down."""
    late_gains, choice_gains = [], []
    for seed in range(3):
        up = _run(tuner, "on a hill", seed=seed)
        down = _run(tuner, "in a valley", lambda unit: 1 - _hill(unit), seed=seed)
        late_up, late_down = (run.scores[run.evaluations // 2 :].mean() for run in (up, down))
        late_gains.append(late_up - (1 - late_down))
        choice_gains.append(up.best_score - np.median(up.scores))
    if np.mean(late_gains) < -0.05:
        raise _Problem(
            "It moves towards low scores. Higher is better: give a minimiser -score(point)."
        )
    if np.mean(choice_gains) < -0.05:
        raise _Problem("It returns one of its worst points. Higher is better: use argmax.")


def _check_pickling(tuner: Tuner) -> None:
    try:
        cloudpickle.loads(cloudpickle.dumps(tuner))
    except Exception as error:
        raise _Problem(
            f"It cannot be sent to a worker ({error}). Create files, locks and connections "
            "inside `search`."
        ) from error


_CHECKS: dict[str, Callable[[Tuner], object]] = {
    "runs": _works({"on a smooth hill in two dimensions": _hill}),
    "budget": _check_budget,
    "bounds": _check_bounds,
    "seeding": _check_seeding,
    "ties": _works({"when many scores are equal": lambda unit: _hill(unit).round(1)}),
    "constant scores": _works(
        {
            "when every score is 0": lambda unit: np.zeros(len(unit)),
            "when every score is 0.5": lambda unit: np.full(len(unit), 0.5),
        }
    ),
    "losses": _works(
        {
            "with negative scores of size 1e-9": lambda unit: 1e-9 * (_hill(unit) - 2),
            "with negative scores of size 1e12": lambda unit: 1e12 * (_hill(unit) - 2),
        }
    ),
    "undefined scores": _check_undefined_scores,
    "dimensions": _check_dimensions,
    "direction": _check_direction,
    "pickling": _check_pickling,
}
