"""The stages around a tuner: try the default, drop poor candidates, widen the box, add rows.

As in the `auto` tuner, g is log2 gamma minus the data's own scale, and r = log2 C + min(g, 0).
"""

import copy
import math
from contextlib import suppress
from functools import partial

import numpy as np

from svmtune.experiments.procedure.boxes import beyond_edges, listed_values, open_axes, spanning
from svmtune.experiments.procedure.joint import JointObjective
from svmtune.experiments.procedure.trials import MOST_MEMBERS, Members, OutOfTime, Trial, Trials
from svmtune.tuners import Space, Tuner, run_search
from svmtune.tuners.algorithms.default import Default
from svmtune.tuners.tuner import Score

# (r, g, log2 epsilon): nearly linear with a soft margin and with a hard one, curved, and local.
FIRST_LOOK = np.array([(0, -4, -2), (7, -4, -4), (2, -0.5, -4), (2, 2.5, -4)])
HARD, HARDER = 1, 5  # if that point is the best, as on spectra, log2 C goes up by this once more
SURE_FINALISTS, MOST_FINALISTS = 2, 3
MOST_WIDENINGS = 3
# On a larger sample: the values of g to jump beyond, and steps in log2 C, gamma and epsilon.
JUMPS, STEPS, MOST_STEPS = (-2, 0), np.array([(-1.5, 1, 0), (1.5, 0, 0), (0, 1, 0)]), 4
TUBE_STEPS = np.array([(0, 0, -1.5), (0, 0, 1), (2.5, -1, 0)])


class Stages(Tuner):
    """Searches a joint objective whose first `count` candidates differ in kernel or steps.

    Any further ones repeat those on ever larger samples. The first ones share `budget`.
    """

    stops_early = True

    def __init__(self, tuner: Tuner, joint: JointObjective, count: int, budget: int) -> None:
        self._tuner, self._joint, self._count, self._budget = tuner, joint, count, budget
        self.members: Members = []
        self.widened: set[int] = set()  # the candidates that gained by it
        self.clipped = 0

    def search(
        self, score: Score, space: Space, budget: int, rng: np.random.Generator
    ) -> np.ndarray | None:
        self.trials = trials = Trials(self._tuner, self._joint, score)
        later_samples = range(self._count, len(self._joint.candidates), self._count)
        with suppress(OutOfTime):
            untuned = self._try_default()
            finalists = self._first_look() if self._count > 1 else [0]
            left = self._budget - sum(map(len, trials.history.values()))
            for place, number in enumerate(finalists):
                if share := (left + place) // len(finalists):
                    self._tune(number, share, rng)
            self.members = trials.compare(list(trials.bests.values()), not later_samples, untuned)
            for first in later_samples:
                self.members = self._on_larger_sample(first) or self.members
        if not self.members:
            return None
        if self.members[0][1].number >= self._count:
            self.members[0] = self.members[0][0], self._for_all_rows(self.members[0][1])
        number, point, _ = self.members[0][1]
        return self._joint.joined(number, point)[0]

    def _open_axes(self, number: int) -> np.ndarray:
        return open_axes(self._joint.candidates[number][0], self._tuner, self.trials.box(number))

    def _try_default(self) -> float:
        """Its score, unless the user's own ranges or lists leave it out."""
        box = self.trials.box(0)
        is_allowed = self._open_axes(0) | ((box.low <= box.default) & (box.default <= box.high))
        if not is_allowed.all() or listed_values(self._tuner) or isinstance(self._tuner, Default):
            return -math.inf
        (score,) = self.trials.score(0, [box.default])
        self.trials.offer(Trial(0, box.default, score))
        return score

    def _first_look(self) -> list[int]:
        """The candidates that are worth tuning."""
        if listed_values(self._tuner):  # a listed grid has no other points
            return list(range(self._count))
        trials, (r, g, log2_epsilon) = self.trials, FIRST_LOOK.T
        for number in range(self._count):
            names, scale = trials.box(number).names, trials.box(number).hints["log2_gamma_scale"]
            # Well below the scale, an RBF kernel is a linear one with 2 gamma times its C.
            log2_c = r - np.minimum(g, 0) if "log2_gamma" in names else r + scale + 1
            axes = {"log2_C": log2_c, "log2_gamma": scale + g, "log2_epsilon": log2_epsilon}
            points = np.column_stack([axes[name] for name in names])
            trials.attempt(number, points)
            if number in trials.bests and (trials.bests[number].point == points[HARD]).all():
                trials.attempt(number, points[[HARD]] + HARDER * (np.array(names) == "log2_C"))
        ranked = sorted(trials.bests.values(), key=lambda best: -best.score)
        count = min(max(len(trials.close_to_the_best(ranked)), SURE_FINALISTS), MOST_FINALISTS)
        return [best.number for best in ranked[:count]] or [0]

    def _tune(self, number: int, budget: int, rng: np.random.Generator) -> None:
        """Run the tuner, and again beyond any open edge that its choice lies on."""
        trials, score = self.trials, partial(self.trials.score, number)
        box: Space | None = trials.box(number)
        for widenings in range(MOST_WIDENINGS + 1):
            if box is None:
                return
            trials.boxes[number] = whole = spanning(trials.box(number), box)
            # A tuner may keep state on itself.
            result = run_search(copy.deepcopy(self._tuner), score, box, budget, rng)
            self.clipped += result.clipped
            gains = trials.offer(Trial(number, result.best_point, result.best_score), not widenings)
            if not widenings:
                budget = max(budget // 2, min(budget, 12))
            elif gains:
                self.widened.add(number)
            else:
                return
            is_searched = np.ptp(result.points, axis=0) > 0
            box = beyond_edges(
                trials.bests[number].point, whole, self._open_axes(number) & is_searched
            )

    def _on_larger_sample(self, first: int) -> Members:
        """The leading ones again, as the candidates from `first` on. The best of them climbs."""
        trials, blends = self.trials, self._joint.candidates[0][0].blend
        leading = self.members[: MOST_MEMBERS if blends else SURE_FINALISTS]
        earlier = {first + best.number % self._count: best for _, best in leading}
        for number, best in reversed(earlier.items()):  # the leader last, to keep its distances
            self._joint.objective(number)
            trials.boxes[number] = trials.boxes[best.number]
            trials.attempt(number, best.point[None])
        if scored := [number for number in earlier if number in trials.bests]:
            leader = max(scored, key=lambda number: trials.bests[number].score)
            self._climb(leader, trials.history[earlier[leader].number])
        return trials.compare([trials.bests[number] for number in scored], by_margins=False)

    def _climb(self, number: int, earlier: list[Trial]) -> None:
        """More rows favour a narrower kernel: jump to the earlier best of those, then step on."""
        trials, box = self.trials, self.trials.box(number)
        axes = np.array(box.names) == np.array([["log2_C"], ["log2_gamma"], ["log2_epsilon"]])
        steps = np.vstack([STEPS, TUBE_STEPS]) if axes[2].any() else STEPS
        for g in JUMPS if axes[1].any() else ():
            least = box.hints["log2_gamma_scale"] + g
            if narrow := [trial for trial in earlier if trial.point @ axes[1] > least]:
                trials.attempt(number, max(narrow, key=lambda trial: trial.score).point[None])
        for _ in range(MOST_STEPS):
            before = trials.bests[number]
            trials.attempt(number, before.point + steps @ axes)
            if trials.bests[number].score <= before.score + trials.standard_error(before) / 2:
                return

    def _for_all_rows(self, best: Trial) -> Trial:
        """Of the points that a sample of the rows cannot tell from its best, the narrowest."""
        names, (_, splits) = self.trials.box(best.number).names, self._joint.candidates[best.number]
        if "log2_gamma" not in names or len(splits[0][0]) > 0.55 * len(self._joint.task.truth):
            return best
        close = self.trials.close_to_the_best(self.trials.history[best.number])
        return max(close, key=lambda trial: trial.point[names.index("log2_gamma")])
