"""What goes into an engine and what comes out. Importing this loads no compiler."""

from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

import numpy as np


class Base(Enum):
    """What is computed for two rows x and z, once for all of a kernel's parameters."""

    SQUARED_DISTANCE = auto()
    DISTANCE = auto()
    L1_DISTANCE = auto()
    DOT_PRODUCT = auto()
    TANIMOTO = auto()  # x·z / (x·x + z·z − x·z), and 1 for two rows of zeros
    GIVEN = auto()  # a row holds its values against each training row, in their order


class Transform(Enum):
    """What turns a base value b into the kernel's value."""

    IDENTITY = auto()
    DECAY = auto()  # exp(−gamma b)
    POWER = auto()  # (gamma b + coef0)^degree


class Formula(NamedTuple):
    base: Base
    transform: Transform
    coef0: float = 0.0


class ClassPairs(NamedTuple):
    """One SVM for each pair of classes, and a vote."""

    classes: int


class Regression(NamedTuple):
    """One epsilon-SVR."""


Machine = ClassPairs | Regression


class Setting(NamedTuple):
    """A point in plain values. What a kernel or a task does not use keeps its default."""

    C: float
    gamma: float = 1.0
    degree: int = 1
    epsilon: float = 0.0
    # float64 factors, one for each of the user's columns, of which some are above 0; None is all 1.
    column_factors: bytes | None = None


class Fold(NamedTuple):
    """A split as the engines see it: distinct training rows, each with a weight and a target."""

    drawn: np.ndarray  # the training rows as drawn: a bootstrap repeats some
    train: np.ndarray
    weights: np.ndarray  # repeats × sample weight × class weight, which multiplies C
    targets: np.ndarray  # places in the sorted classes, or standardised numbers
    validation: np.ndarray
    test: np.ndarray


class FoldRows(Protocol):
    """Gives each fold its numeric rows: training, then validation, then test."""

    def row_kinds(self) -> np.ndarray:
        """One number for each row, the same for rows that are sure to be alike when prepared."""

    def width(self, fold: Fold) -> int:
        """About how many numbers a prepared row holds."""

    def prepare(self, fold: Fold, picks: np.ndarray | None = None) -> Any:
        """The fold's rows, dense or CSR, or those at the places `picks` among them."""

    def origins(self, fold: Fold) -> np.ndarray:
        """For each prepared column, the place of the user's column that it comes from."""


class Predictions(NamedTuple):
    """For each point, the predictions of some rows."""

    values: np.ndarray  # (points, rows), in the form of `Fold.targets`
    decisions: np.ndarray  # (points, rows, pairs of classes); positive for a pair's first class


class HeldOutPredictions(NamedTuple):
    """Each holds the rows of the folds that were run, end to end."""

    validation: Predictions
    test: Predictions


class Solution(NamedTuple):
    """A fitted SVM, laid out as in libsvm."""

    support: np.ndarray  # places among the fold's training rows, class by class
    coefficients: np.ndarray  # (classes − 1, support vectors), or (1, support vectors)
    intercepts: np.ndarray  # one for each pair, added to its sum; one for regression
    classes: np.ndarray  # the places of the classes that were trained on; empty for regression
    class_sizes: np.ndarray  # the support vectors of each of those
    converged: bool


class Engine(Protocol):
    """Made as Engine(folds, rows, formula, machine, jobs, memory)."""

    @property
    def unconverged(self) -> int: ...

    @property
    def test_seconds(self) -> float: ...

    def order(self, settings: Collection[Setting]) -> list[Setting]:
        """The order in which these are solved soonest."""

    def run(
        self,
        settings: Sequence[Setting],
        test: bool,
        decisions: bool,
        deadline: float,
        folds: Sequence[int] | None = None,
    ) -> HeldOutPredictions | None:
        """Predictions on all folds or on some, valid until the next call; None if time ran out."""

    def solve(self, setting: Setting, deadline: float) -> Solution:
        """The SVM of the first fold, which may hold no row out. At the deadline, as it stands."""
