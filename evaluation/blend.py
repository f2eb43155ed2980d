"""A weighted mean of several SVMs' decision values, which is used as one fitted SVM is."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from svmtune.evaluation.engine.interface import Predictions
from svmtune.evaluation.fitted import FittedSVM
from svmtune.evaluation.tasks import Coding


@dataclass(frozen=True, eq=False, repr=False)
class BlendedSVM:
    members: list[FittedSVM]  # all fitted on the same rows
    shares: list[float]  # which sum to 1

    @property
    def coding(self) -> Coding:
        return self.members[0].coding

    @property
    def classes(self) -> Any:
        return self.members[0].classes

    @property
    def converged(self) -> bool:
        return all(member.converged for member in self.members)

    @property
    def used_columns(self) -> Any:
        used = [member.used_columns for member in self.members]
        return None if used[0] is None else np.max(np.array(used), axis=0)

    def predictions(self, X: Any, decisions: bool = True) -> Predictions:
        places = self.members[0].solution.classes
        found = (member.predictions(X, decisions=bool(len(places))) for member in self.members)
        values, margins = (np.tensordot(self.shares, part, 1) for part in zip(*found, strict=True))
        if len(places):
            first, second = np.triu_indices(len(places), 1)
            winners = np.where(margins[0, :, : len(first)] > 0, first, second)
            votes = np.zeros((len(winners), len(places)), int)
            np.add.at(votes, (np.arange(len(winners))[:, None], winners), 1)
            values = places[votes.argmax(axis=1)][None]
        return Predictions(values, margins if decisions else margins[..., :0])

    def predict(self, X: Any) -> np.ndarray:
        return self.coding.decode(self.predictions(X).values[0])

    def decisions(self, X: Any) -> np.ndarray:
        return np.tensordot(self.shares, [member.decisions(X) for member in self.members], 1)

    def shifted(self, offsets: Any) -> "BlendedSVM":
        return replace(self, members=[member.shifted(offsets) for member in self.members])

    def to_pipeline(self) -> Any:
        from svmtune.evaluation.export import blend_to_pipeline

        return blend_to_pipeline(self.members, self.shares)

    def state(self) -> dict[str, Any]:
        return {"members": [member.state() for member in self.members], "shares": self.shares}


AnySVM = FittedSVM | BlendedSVM


def svm_from_state(state: dict[str, Any]) -> AnySVM:
    """The SVM, or the blend, whose `state` this is."""
    if "members" not in state:
        return FittedSVM.from_state(state)
    return BlendedSVM(list(map(FittedSVM.from_state, state["members"])), list(state["shares"]))
