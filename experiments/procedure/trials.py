"""The books of a search of several candidates: each one's box, its scores and its best point."""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from svmtune.evaluation.margins import calibrated_error
from svmtune.experiments.procedure.boxes import make_box
from svmtune.experiments.procedure.joint import JointObjective
from svmtune.tuners import SearchOver, Space, Tuner
from svmtune.tuners.scores import UNDEFINED
from svmtune.tuners.tuner import Score

CLOSE = 2.0  # standard errors, within which a score leaves its point a chance
MOST_MEMBERS, LEAST_SHARE = 4, 0.05  # of a blend


class Trial(NamedTuple):
    number: int  # of the candidate
    point: np.ndarray  # on its own axes
    score: float


Members = list[tuple[float, Trial]]  # best first, each with its share of a blend


class OutOfTime(BaseException):
    """Carries the end of the whole search out through a tuner's own, which would absorb it."""


class Trials:
    def __init__(self, tuner: Tuner, joint: JointObjective, score: Score) -> None:
        self.tuner, self.joint, self._score_joint = tuner, joint, score
        self.boxes: dict[int, Space] = {}
        self.history: dict[int, list[Trial]] = defaultdict(list)
        self.bests: dict[int, Trial] = {}

    def box(self, number: int) -> Space:
        if number not in self.boxes:
            recipe, _ = self.joint.candidates[number]
            box = make_box(recipe, self.joint.objective(number), is_baseline=number == 0)
            self.boxes[number] = self.tuner.settle_space(box)
        return self.boxes[number]

    def score(self, number: int, points: Any) -> np.ndarray:
        try:
            scores = self._score_joint(self.joint.joined(number, points))
        except SearchOver:
            raise OutOfTime from None
        self.history[number] += (Trial(number, *each) for each in zip(points, scores, strict=True))
        return np.where(scores == UNDEFINED, np.nan, scores)

    def offer(self, trial: Trial, wins_ties: bool = False) -> bool:
        """Make it its candidate's best if it is that. Returns whether it is strictly better."""
        known = self.bests[trial.number].score if trial.number in self.bests else -math.inf
        if trial.score > known or (wins_ties and trial.score == known):
            self.bests[trial.number] = trial
        return trial.score > known

    def attempt(self, number: int, points: np.ndarray) -> None:
        """Score and offer those of these points, moved into the candidate's box, that are new."""
        box, known = self.box(number), {tuple(trial.point) for trial in self.history[number]}
        distinct = dict.fromkeys(map(tuple, points.clip(box.low, box.high)))
        if len(fresh := np.array([point for point in distinct if point not in known])):
            for point, score in zip(fresh, self.score(number, fresh), strict=True):
                self.offer(Trial(number, point, score))

    def standard_error(self, trial: Trial) -> float:
        task, (_, splits) = self.joint.task, self.joint.candidates[trial.number]
        validated = min(sum(len(held) for _, held in splits) / len(task.truth), 1)
        error = task.standard_error(self.joint.metric, trial.score) / math.sqrt(validated)
        return error if error > 0 else 1e-12

    def close_to_the_best(self, trials: list[Trial]) -> list[Trial]:
        """Best first."""
        ranked = sorted(trials, key=lambda trial: -trial.score)
        least = ranked[0].score - CLOSE * self.standard_error(ranked[0]) if ranked else 0
        return [trial for trial in ranked if trial.score >= least]

    def compare(self, trials: list[Trial], by_margins: bool, floor: float = -math.inf) -> Members:
        """The leader, which scores no less than `floor`, and its close rivals.

        On few rows a score of labels is too coarse to part those, so their margins can.
        """
        trials = self.close_to_the_best(trials)
        if len(trials) < 2:
            return [(1.0, trial) for trial in trials]
        scores = np.array([trial.score for trial in trials])
        merits, slopes = scores, np.ones(len(trials))
        if by_margins:
            fits = [calibrated_error(self.joint.objective(t.number), t.point) for t in trials]
            if None not in fits:
                errors, slopes = np.array(fits).T
                merits = -errors
        odds = np.exp((merits - merits.max()) / self.standard_error(trials[0]))
        order = np.lexsort((-merits.round(9), scores < floor))[:MOST_MEMBERS]
        order = order[(odds[order] >= LEAST_SHARE) | (order == order[0])]
        shares = odds[order] * slopes[order]  # so that a blend is a mean of log-odds
        return [(share, trials[at]) for share, at in zip(shares / shares.sum(), order, strict=True)]
