"""The budgeted search: the one place that counts evaluations, keeps time and records history."""

import reprlib
import time
from collections.abc import Callable
from operator import le
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svmtune.tuners.result import SearchResult, find_leaders
from svmtune.tuners.scores import UNDEFINED, Scale
from svmtune.tuners.space import Space, listed_axes
from svmtune.tuners.tuner import Tuner, require_count, tuner_name

_FEW_AXES = 100  # below this, Python checks a lone point sooner than NumPy does

Objective = Callable[[np.ndarray], Any]


class SearchOver(BaseException):
    """The budget or the time is spent. Not an `Exception`, so that no library swallows it."""


def run_search(
    tuner: Tuner,
    objective: Objective,
    space: Space,
    budget: int,
    rng: np.random.Generator,
    *,
    time_limit: float | None = None,
    name: str | None = None,
    on_progress: Callable[[int], object] | None = None,
) -> SearchResult:
    """Let `tuner` spend up to `budget` evaluations of `objective`, within `time_limit` seconds.

    `objective` maps an (m, d) array to m scores, and sees each distinct point once. If it has
    `until(points, deadline) -> (scores, finished)`, the time limit acts inside a batch too.
    `on_progress` gets the number of evaluations spent so far. `name` is the tuner's in messages.

    A search with no result raises: TimeoutError if time ran out before the first score, and
    ValueError if the tuner scored nothing or every score was undefined.
    """
    require_count("The budget", budget, 1)
    if time_limit is not None and not time_limit > 0:
        raise ValueError(f"The time limit must be above 0 seconds, not {time_limit!r}.")
    space = tuner.settle_space(space)
    search = _Search(objective, space, budget, time_limit, name or tuner_name(tuner), on_progress)
    choice = None
    try:
        choice = tuner.search(search.score, space, int(budget), rng)
    except SearchOver:
        pass
    except Exception:
        if search.failure is None:
            raise
    # The tuner's library may have swallowed this error, or wrapped it in one of its own.
    if search.failure is not None:
        raise search.failure
    return search.result(choice)


class _Search:
    """The books of one search.

    An evaluation can take as little as tens of microseconds, and a point can have thousands of
    axes. So points are kept as their bytes, which are compact and are hashed only once.
    """

    def __init__(
        self,
        objective: Objective,
        space: Space,
        budget: int,
        time_limit: float | None,
        name: str,
        on_progress: Callable[[int], object] | None,
    ) -> None:
        self.objective = objective
        self.space = space
        self.budget = budget
        self.time_limit = time_limit
        self.deadline = None if time_limit is None else time.monotonic() + time_limit
        self.name = name
        self.on_progress = on_progress
        self.low, self.high = space.low.tolist(), space.high.tolist()
        self.has_integers = bool(space.integer.any())
        self.point_type = np.dtype((np.void, space.low.nbytes))
        self.scale = Scale()
        self.history: list[bytes] = []
        self.known: dict[bytes, float] = {}
        self.batch_sizes: list[int] = []
        self.clipped = 0
        self.timed_out = False
        self.failure: BaseException | None = None

    def score(self, points: ArrayLike) -> Any:
        """The score of one point, or the m scores of an (m, d) array. Higher is better."""
        if self.failure is not None:
            raise SearchOver("an earlier call failed")
        try:
            array = self._as_array(points, "passed score")
            scores = self._spend(array)
        except SearchOver:
            raise
        except BaseException as error:
            self.failure = error
            raise
        return scores[0] if array.ndim == 1 else np.array(scores)

    def _as_array(self, points: ArrayLike, action: str) -> np.ndarray:
        try:
            array = np.asarray(points, dtype=float)
        except (TypeError, ValueError):
            given = reprlib.repr(points)
        else:
            if 1 <= array.ndim <= 2 and array.shape[-1] == len(self.low):
                return array
            given = f"an array of shape {array.shape}"
        size = len(self.low)
        raise ValueError(
            f"Tuner {self.name} {action} {given}. A point has shape ({size},) and a batch "
            f"(m, {size}), for the axes {listed_axes(self.space.names)}."
        )

    def _settle(self, array: np.ndarray) -> tuple[list[bytes], list[int]]:
        """The points as they will be scored, and the positions of those that were clipped."""
        if array.size == len(self.low) < _FEW_AXES and not self.has_integers:
            point = array.ravel().tolist()
            if all(point) and all(map(le, self.low, point)) and all(map(le, point, self.high)):
                return [array.tobytes()], []
        rows = np.atleast_2d(array)
        if np.isnan(rows).any():
            raise ValueError(
                f"Tuner {self.name} proposed a point that holds NaN. Look for a division by zero, "
                "as when all scores are equal."
            )
        if self.has_integers:
            rows = np.where(self.space.integer, np.rint(rows), rows)
        inside = np.minimum(np.maximum(rows, self.space.low), self.space.high)
        moved = inside != rows
        outside = np.flatnonzero(moved.any(axis=1)).tolist() if moved.any() else []
        # Adding zero turns -0.0 into 0.0, whose bytes differ.
        return np.add(inside, 0.0, order="C").view(self.point_type).ravel().tolist(), outside

    def _unpack(self, points: list[bytes]) -> np.ndarray:
        return np.frombuffer(bytearray().join(points)).reshape(len(points), -1)

    def _spend(self, array: np.ndarray) -> list[float]:
        asked, outside = self._settle(array)
        known = self.known
        points = asked[: self.budget - len(self.history)]
        if points and self.deadline is not None and time.monotonic() >= self.deadline:
            self.timed_out = True
        if self.timed_out:
            raise SearchOver("the time limit has passed")
        if new := [point for point in dict.fromkeys(points) if point not in known]:
            self._evaluate(new)
        if outside:
            self.clipped += sum(at < len(points) and points[at] in known for at in outside)
        if self.timed_out:
            points = [point for point in points if point in known]
        if points:
            self.history += points
            self.batch_sizes.append(len(points))
            if self.on_progress is not None:
                self.on_progress(len(self.history))
        if len(points) < len(asked):
            raise SearchOver(
                "the time limit has passed" if self.timed_out else "the budget is spent"
            )
        return [known[point] for point in points]

    def _evaluate(self, points: list[bytes]) -> None:
        batch = self._unpack(points)
        if self.deadline is None:
            self._remember(points, self.objective(batch))
        elif hasattr(self.objective, "until"):
            scores, finished = self.objective.until(batch, self.deadline)
            done = np.flatnonzero(finished)
            self._remember([points[at] for at in done], np.asarray(scores)[done])
            self.timed_out = len(done) < len(points)
        else:
            for at, point in enumerate(points):
                if time.monotonic() >= self.deadline:
                    self.timed_out = True
                    return
                self._remember([point], self.objective(batch[at : at + 1]))

    def _remember(self, points: list[bytes], answer: ArrayLike) -> None:
        scores = np.asarray(answer, dtype=float).ravel().tolist()
        if len(scores) != len(points):
            raise ValueError(
                f"The objective gave {len(scores)} scores for {len(points)} points. "
                "It must map an (m, d) array to m scores."
            )
        self.known.update(zip(points, self.scale.tidy(scores), strict=True))

    def result(self, choice: ArrayLike | None) -> SearchResult:
        if not self.history and self.timed_out:
            raise TimeoutError(
                f"The time limit of {self.time_limit:g} s passed before tuner {self.name} had "
                "its first score. Allow more time."
            )
        if not self.history:
            raise ValueError(f"Tuner {self.name} scored no point: its search must call score.")
        points = self._unpack(self.history)
        scores = np.array([self.known[point] for point in self.history])
        scores[scores == UNDEFINED] = np.nan
        leaders = find_leaders(points, scores, self.space.names)
        if not len(leaders):
            raise ValueError(
                f"The score is undefined at every point that tuner {self.name} tried. "
                "Use another metric or larger validation folds."
            )
        best = int(leaders[-1]) if choice is None else self._position(choice)
        return SearchResult(
            points=points,
            scores=scores,
            best=int(leaders[-1]) if np.isnan(scores[best]) else best,
            clipped=self.clipped,
            timed_out=self.timed_out,
            leaders=leaders,
            batch_sizes=np.array(self.batch_sizes),
            space=self.space,
        )

    def _position(self, choice: ArrayLike) -> int:
        try:
            (point,), _ = self._settle(self._as_array(choice, "returned"))
            return self.history.index(point)
        except ValueError:
            raise ValueError(
                f"Tuner {self.name} returned {reprlib.repr(choice)}, which is not a point that it "
                "scored. Return one of those, or nothing to take the best."
            ) from None
