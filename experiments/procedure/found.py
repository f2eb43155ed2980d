"""What a search found."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from svmtune.experiments.procedure.candidates import describe_steps, describe_svm
from svmtune.experiments.procedure.joint import JointObjective
from svmtune.experiments.procedure.recipe import Recipe
from svmtune.tuners import SearchResult, Space


@dataclass(frozen=True, eq=False)
class Choice:
    """One SVM, not yet fitted: a recipe that names its kernel, and a point.

    The leader of a blend also lists all its members, itself first, each with its share.
    """

    recipe: Recipe
    point: np.ndarray
    blended: tuple[tuple[float, "Choice"], ...] = ()


@dataclass(frozen=True, eq=False)
class Found:
    """`result` is the whole history, and `objective` takes its points. An evaluation is a place
    in that history."""

    recipe: Recipe
    objective: Any
    result: SearchResult
    shares: tuple[tuple[float, int], ...] = ()  # of a blend's evaluations
    box: Space | None = None  # of the chosen candidate, as it was widened
    searched_kernels: bool = False
    notes: tuple[str, ...] = ()

    @property
    def recipes(self) -> list[Recipe]:
        """Those that its choices hold."""
        if isinstance(self.objective, JointObjective):
            return [recipe for recipe, _ in self.objective.candidates]
        return [self.recipe]

    @property
    def choice(self) -> Choice:
        blended = tuple((share, self.choice_at(at)) for share, at in self.shares)
        return replace(self.choice_at(self.result.best), blended=blended)

    def choice_at(self, evaluation: int) -> Choice:
        return self._choice_of(self.result.points[evaluation])

    @property
    def default(self) -> Choice:
        """What one would use without tuning."""
        return self._choice_of(self.result.space.default)

    @property
    def params(self) -> dict[str, Any]:
        return self.params_at(self.result.best)

    def params_at(self, evaluation: int) -> dict[str, Any]:
        """Always with kernel, C and gamma, which is None where the kernel has none."""
        point = self.result.points[evaluation]
        kernel = getattr(self.objective, "kernel", None)
        params = {"kernel": kernel and kernel.name, "C": None, "gamma": None}
        params |= self.objective.parameters(point)
        return params | (
            describe_steps(self._choice_of(point).recipe) if self.searched_kernels else {}
        )

    @property
    def members(self) -> list[tuple[float, dict[str, Any]]]:
        """The share and the parameters of each SVM in the choice."""
        return [(share, self.params_at(at)) for share, at in self.shares] or [(1.0, self.params)]

    @property
    def description(self) -> str:
        def describe(at: int) -> str:
            return describe_svm(self.choice_at(at).recipe, self.params_at(at))

        if not self.shares:
            return describe(self.result.best)
        parts = (f"{describe(at)} ({share:.0%})" for share, at in self.shares)
        return f"a blend of {len(self.shares)} SVMs: {'; '.join(parts)}"

    @cached_property
    def chosen(self) -> SearchResult:
        """The chosen candidate's part of the history, on its own axes."""
        result = self.result
        if self.box is None:
            return result
        parted = [self.objective.parted(point) for point in result.points]
        own = np.flatnonzero([number == parted[result.best][0] for number, _ in parted])
        scores = result.scores[own]
        return replace(
            result,
            points=np.array([parted[at][1] for at in own]),
            scores=scores,
            best=int(np.searchsorted(own, result.best)),
            leaders=np.flatnonzero(scores == np.fmax.accumulate(scores)),
            batch_sizes=np.array([len(own)]),
            space=self.box,
        )

    def split_scores(self) -> np.ndarray:
        """The metric of every evaluation on every split."""
        return self.objective.split_scores(self.result.points)

    @property
    def unconverged(self) -> int:
        return self.objective.unconverged

    def release(self) -> None:
        """Give back the search's memory, as a fit needs it. Its scores are kept."""
        if self.recipe.own_objective is None:
            self.objective.release()

    def _choice_of(self, point: np.ndarray) -> Choice:
        if not isinstance(self.objective, JointObjective):
            return Choice(self.recipe, point)
        number, own = self.objective.parted(point)
        return Choice(self.recipes[number], own)
