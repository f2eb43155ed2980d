"""The stages around a tuner: try the default, drop poor candidates, widen the box, add rows."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.margins import calibrated_error
from svmtune.experiments.procedure.boxes import (
    beyond_edges,
    listed_values,
    make_box,
    open_axes,
    spanning,
)
from svmtune.experiments.procedure.joint import JointObjective
from svmtune.tuners import SearchOver, SearchResult, Space, Tuner, run_search
from svmtune.tuners.algorithms.default import Default
from svmtune.tuners.scores import UNDEFINED
from svmtune.tuners.tuner import Score

# A first look at a candidate: (r, g, log2 epsilon), where g is log2 gamma minus the data's own
# scale, and r = log2 C + min(g, 0). Nearly linear with a soft and a hard margin, curved, and local.
FIRST_LOOK = np.array([(0, -4, -2), (7, -4, -4), (2, -0.5, -4), (2, 2.5, -4)])
HARD, HARDER = 1, 5  # if that point is the best, as on spectra, log2 C goes up by this once more
SURE_FINALISTS, MOST_FINALISTS = 2, 3
CLOSE = 2.0  # standard errors, within which a candidate's score leaves it a chance
MOST_WIDENINGS = 3
# With more rows the best kernel is narrower. Steps in log2 C and log2 gamma.
STEPS_ON_MORE_ROWS = np.array([(-1, 1), (1.5, 0), (0, 1)])
MOST_MEMBERS, LEAST_SHARE = 4, 0.05


class Best(NamedTuple):
    """A candidate's best point so far."""

    number: int
    point: np.ndarray
    score: float


class _OutOfTime(BaseException):
    """Carries the end of the whole search out through a tuner's own, which would absorb it."""


class Stages(Tuner):
    """Searches a joint objective whose first `count` candidates differ in kernel or steps.

    Any further ones repeat those on ever more rows. `budget` is that of the tuner proper.
    """

    stops_early = True

    def __init__(self, tuner: Tuner, joint: JointObjective, count: int, budget: int) -> None:
        self._tuner, self._joint, self._count, self._budget = tuner, joint, count, budget
        self._bests: dict[int, Best] = {}
        self._default_score = -math.inf
        self.boxes: dict[int, Space] = {}
        self.widened: dict[int, set[str]] = {}
        self.members: list[tuple[float, Best]] = []  # with each one's factor in a blend
        self.clipped = 0

    def search(
        self, score: Score, space: Space, budget: int, rng: np.random.Generator
    ) -> np.ndarray | None:
        self._score_joint, self._spent = score, 0
        try:
            self._try_default()
            finalists = self._first_look() if self._count > 1 else [0]
            left = self._budget - self._spent
            for place, number in enumerate(finalists):
                if share := (left + place) // len(finalists):
                    self._tune(number, share, rng)
            self.members = self._compare(list(self._bests.values()))
            for first in range(self._count, len(self._joint.candidates), self._count):
                self.members = self._compare(self._on_more_rows(first))
        except _OutOfTime:
            pass
        finally:
            del self._score_joint
        if not self.members:
            return None
        leader = self.members[0][1]
        return self._joint.joined(leader.number, leader.point)[0]

    def _box(self, number: int) -> Space:
        if number not in self.boxes:
            recipe, _ = self._joint.candidates[number]
            box = make_box(recipe, self._joint.objective(number), is_baseline=number == 0)
            self.boxes[number] = self._tuner.settle_space(box)
        return self.boxes[number]

    def _open_axes(self, number: int) -> np.ndarray:
        return open_axes(self._joint.candidates[number][0], self._tuner, self._box(number))

    def _score(self, number: int, points: Any) -> np.ndarray:
        try:
            scores = self._score_joint(self._joint.joined(number, points))
        except SearchOver:
            raise _OutOfTime from None
        self._spent += len(scores)
        return np.where(scores == UNDEFINED, np.nan, scores)

    def _offer(self, number: int, point: np.ndarray, score: float, wins_ties: bool = False) -> bool:
        known = self._bests[number].score if number in self._bests else -math.inf
        if is_better := score > known or (wins_ties and score == known):
            self._bests[number] = Best(number, point, score)
        return is_better

    def _try(self, number: int, points: np.ndarray) -> None:
        """Score points of this search's own making, moved into the candidate's box."""
        box = self._box(number)
        points = np.array(list(dict.fromkeys(map(tuple, points.clip(box.low, box.high)))))
        for point, score in zip(points, self._score(number, points), strict=True):
            self._offer(number, point, score)

    def _try_default(self) -> None:
        """Unless the user's own ranges or lists leave it out."""
        box, is_open = self._box(0), self._open_axes(0)
        is_inside = (box.low <= box.default) & (box.default <= box.high)
        has_own_points = listed_values(self._tuner) or isinstance(self._tuner, Default)
        if (is_inside | is_open).all() and not has_own_points:
            self._default_score = self._score(0, box.default)[0]
            self._offer(0, box.default, self._default_score)

    def _first_look(self) -> list[int]:
        """The candidates that are worth tuning."""
        if listed_values(self._tuner):  # a listed grid has no other points
            return list(range(self._count))
        r, g, log2_epsilon = FIRST_LOOK.T
        for number in range(self._count):
            box = self._box(number)
            scale = box.hints["log2_gamma_scale"]
            # Well below the scale, an RBF kernel is a linear one with 2 gamma times its C.
            log2_c = r - np.minimum(g, 0) if "log2_gamma" in box.names else r + scale + 1
            axes = {"log2_C": log2_c, "log2_gamma": scale + g, "log2_epsilon": log2_epsilon}
            points = np.column_stack([axes[name] for name in box.names])
            self._try(number, points)
            if number in self._bests and (self._bests[number].point == points[HARD]).all():
                self._try(number, points[[HARD]] + HARDER * (np.array(box.names) == "log2_C"))
        ranked = sorted(self._bests.values(), key=lambda best: -best.score)
        close = self._close_to_the_best(ranked)[:MOST_FINALISTS]
        return [best.number for best in max(close, ranked[:SURE_FINALISTS], key=len)] or [0]

    def _tune(self, number: int, budget: int, rng: np.random.Generator) -> None:
        """Run the tuner, and again beyond any open edge that its choice lies on."""
        whole = self._box(number)
        result = self._run_tuner(number, whole, budget, rng)
        self._offer(number, result.best_point, result.best_score, wins_ties=True)
        for _ in range(MOST_WIDENINGS):
            if (box := beyond_edges(result, whole, self._open_axes(number))) is None:
                return
            has_moved = (box.low < whole.low) | (box.high > whole.high)
            self.boxes[number] = whole = spanning(whole, box)
            result = self._run_tuner(number, box, max(budget // 2, min(budget, 12)), rng)
            if not self._offer(number, result.best_point, result.best_score):
                return
            self.widened.setdefault(number, set()).update(np.array(box.names)[has_moved].tolist())

    def _run_tuner(
        self, number: int, box: Space, budget: int, rng: np.random.Generator
    ) -> SearchResult:
        tuner = copy.deepcopy(self._tuner)  # a tuner may keep state on itself
        result = run_search(tuner, lambda points: self._score(number, points), box, budget, rng)
        self.clipped += result.clipped
        return result

    def _on_more_rows(self, first: int) -> list[Best]:
        """The leading two again, as the candidates from `first` on, and steps around the better."""
        kept = MOST_MEMBERS if self._joint.candidates[0][0].blend else SURE_FINALISTS
        numbers = []
        for _, best in self.members[:kept][::-1]:  # the leader last, to keep its distances
            numbers.append(number := first + best.number % self._count)
            self._joint.objective(number)
            self.boxes[number] = self.boxes[best.number]
            self._try(number, best.point[None])
        self._default_score = -math.inf
        bests = [self._bests[number] for number in numbers if number in self._bests]
        for number, point, _ in sorted(bests, key=lambda best: -best.score)[:1]:
            axes = np.array(self.boxes[number].names) == np.array([["log2_C"], ["log2_gamma"]])
            self._try(number, point + STEPS_ON_MORE_ROWS @ axes)
        return [self._bests[best.number] for best in bests] or [b for _, b in self.members]

    def _standard_error(self, bests: list[Best]) -> float:
        error = self._joint.task.standard_error(self._joint.metric, max(b.score for b in bests))
        return error if error > 0 else 1e-12

    def _close_to_the_best(self, bests: list[Best]) -> list[Best]:
        if not bests:
            return []
        least = max(best.score for best in bests) - CLOSE * self._standard_error(bests)
        return [best for best in bests if best.score >= least]

    def _compare(self, bests: list[Best]) -> list[tuple[float, Best]]:
        """The leader and its close rivals, best first, each with its factor in a blend.

        A score of labels is too coarse to part close candidates, so their margins do that.
        """
        bests = self._close_to_the_best(bests)
        if len(bests) < 2:
            return [(1.0, best) for best in bests]
        fits: list[Any] = [None]
        if len(self._joint.candidates) == self._count:  # on many rows it is fine enough
            fits = [calibrated_error(self._joint.objective(b.number), b.point) for b in bests]
        merits, slopes = np.array([best.score for best in bests]), np.ones(len(bests))
        if None not in fits:
            errors, slopes = np.array(fits).T
            merits = -errors
        shares = np.exp((merits - merits.max()) / self._standard_error(bests))
        # The result never validates below the default setting.
        is_worse = np.array([best.score < self._default_score for best in bests])
        order = np.lexsort((-merits.round(9), is_worse))[:MOST_MEMBERS]
        order = order[(shares[order] >= LEAST_SHARE) | (order == order[0])]
        factors = shares[order] * slopes[order]
        return [(float(f), bests[at]) for f, at in zip(factors / factors.sum(), order, strict=True)]
