"""Turn a procedure's name, a scikit-learn splitter or a user's own indices into checked splits."""

import copy
from collections.abc import Iterable, Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from svmtune.evaluation.resampling.chronology import ENOUGH_ROWS, Timeline
from svmtune.evaluation.resampling.names import Procedure, UnsuitableProcedure, check_procedure
from svmtune.evaluation.resampling.sampling import Rows, Sampler, Split
from svmtune.evaluation.resampling.seeds import derive_seed

_ENOUGH_OF_A_CLASS = 10
MAX_SPLITS = 10_000
MAX_INDICES = 50_000_000  # splits × rows: 400 MB of indices


def default_procedure(
    folds: int,
    strata: ArrayLike,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: int | None = None,
    *,
    outer: bool = False,
) -> str:
    """The name of the cross-validation that suits these rows. A forecast has a `horizon`.

    In time, blocks choose the better setting, as they use every row. But they train on both sides
    of a drift, so an `outer` estimate runs forward, if every class comes both early and later.
    """
    if horizon:
        return f"forward{folds}gap{horizon}"
    if time is None:
        return f"kf{folds}"
    sampler = Sampler(strata, None, groups)
    timeline = Timeline(sampler, time)
    if outer and groups is None and timeline.moments > 2 * folds:
        earliest = sampler.labels[next(timeline.forward(folds, 0))[0]]
        sizes = np.bincount(earliest, minlength=len(sampler.class_sizes))
        fewest = min(sizes.min(), (sampler.class_sizes - sizes).min())
        if len(earliest) >= ENOUGH_ROWS and fewest >= _ENOUGH_OF_A_CLASS:
            return f"forward{folds}"
    return f"blocked{min(folds, max(timeline.moments, 2)) if groups is None else folds}"


def make_splits(
    resampling: Any,
    y: ArrayLike,
    *,
    strata: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    X: Any = None,
    seed: int = 0,
) -> list[Split]:
    """The (train, validation) row indices of a procedure.

    `resampling` is a name, a number of folds, a scikit-learn splitter or a list of index pairs.
    A bootstrap's `train` repeats indices. Where a class has one row, a split may train on a
    single class; `UnsuitableProcedure` is raised if every split would.

    Draws are stratified by `strata`, or else by `y`; one stratum means that there are no classes.
    Only `blockedK`, `forwardK` and a number of folds follow `time`. A splitter is given `X`.
    """
    sampler = Sampler(y, strata, groups)
    if isinstance(resampling, Integral):
        resampling = default_procedure(int(resampling), sampler.labels, groups, time)
    if isinstance(resampling, str):
        return _named_splits(check_procedure(resampling), sampler, time, seed)
    if hasattr(resampling, "split"):
        resampling = _run_splitter(resampling, X, y, groups, seed)
    if not isinstance(resampling, Iterable):
        raise ValueError(
            "resampling must be a name such as 'kf5', a scikit-learn splitter or a list of "
            f"(train, validation) indices, not {resampling!r}"
        )
    splits = [_checked_split(pair, number, sampler) for number, pair in enumerate(resampling)]
    if not splits:
        raise ValueError("resampling holds no splits; if it is a generator, pass a list instead")
    return splits


def single_cv(
    y: ArrayLike,
    k: int = 10,
    *,
    strata: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    time: ArrayLike | None = None,
    horizon: int | None = None,
    seed: int = 0,
) -> list[tuple[Rows, Rows, Rows]]:
    """(train, validation, test) of each rotation: fold i tests and fold i + 1 validates.

    With `time` the folds are blocks. A forecast, which has a `horizon`, trains on the past,
    validates on the next block and tests on the one after.
    """
    if k < 3:
        raise ValueError(f"single cross-validation needs at least 3 folds, not {k}")
    name = f"single cross-validation with {k} folds"
    sampler = Sampler(y, strata, groups)
    sampler.require(k, name)
    _require_room(name, k, sampler)
    if horizon:
        steps = _filled(name, list(Timeline(sampler, time).forward(k + 1, horizon)))
        return [
            (train, np.intersect1d(validation, past), test)
            for (train, validation), (past, test) in pairwise(steps)
        ]
    if time is None:
        fold_of_row = sampler.folds(k, derive_seed(seed, "single-cv", k))
    else:
        fold_of_row = Timeline(sampler, time).blocks(k)
    rotations = []
    for fold in range(k):
        ahead = (fold_of_row - fold) % k
        rotations.append(
            (np.flatnonzero(ahead > 1), np.flatnonzero(ahead == 1), np.flatnonzero(ahead == 0))
        )
    _require_two_classes(name, (train for train, _, _ in rotations), sampler)
    return rotations


def _named_splits(
    procedure: Procedure, sampler: Sampler, time: ArrayLike | None, seed: int
) -> list[Split]:
    sampler.require(procedure.folds, procedure.name)
    count = sampler.units if procedure.kind == "loo" else procedure.repeats * procedure.folds
    _require_room(procedure.name, count, sampler)
    splits = [
        split
        for repeat in range(procedure.repeats)
        for split in _draw(procedure, sampler, time, derive_seed(seed, procedure.name, repeat))
    ]
    if any(len(validation) == 0 for _, validation in splits):
        raise UnsuitableProcedure(
            f"{procedure.name} leaves nothing to validate on, because "
            f"{'no class has a' if sampler.has_classes else 'there is no'} second "
            f"{'group' if sampler.grouped else 'row'}"
        )
    _require_two_classes(procedure.name, (train for train, _ in splits), sampler)
    return _filled(procedure.name, splits)


def _filled(name: str, splits: list[Split]) -> list[Split]:
    if any(len(train) == 0 for train, _ in splits):
        raise UnsuitableProcedure(
            f"{name} leaves a split nothing to train on: use a smaller gap or fewer folds"
        )
    return splits


def _draw(
    procedure: Procedure, sampler: Sampler, time: ArrayLike | None, seed: int
) -> Iterator[Split]:
    match procedure.kind:
        case "kf":
            yield from _hold_out_each(sampler.folds(procedure.folds, seed))
        case "invkf":
            for rest, fold in _hold_out_each(sampler.folds(procedure.folds, seed)):
                yield fold, rest
        case "loo":
            yield from _hold_out_each(sampler.unit_of_row)
        case "holdout":
            yield sampler.holdout(procedure.train_percent, procedure.validation_percent, seed)
        case "boot":
            yield sampler.bootstrap(seed)
        case "blocked":
            yield from Timeline(sampler, time).blocked(procedure.folds, procedure.gap)
        case "forward":
            yield from Timeline(sampler, time).forward(procedure.folds, procedure.gap)
        case "resub":
            yield np.arange(sampler.rows), np.arange(sampler.rows)


def _hold_out_each(fold_of_row: Rows) -> Iterator[Split]:
    for fold in range(fold_of_row.max() + 1):
        yield np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)


def _require_room(name: str, count: int, sampler: Sampler) -> None:
    if count > MAX_SPLITS or count * sampler.rows > MAX_INDICES:
        raise UnsuitableProcedure(
            f"{name} would make {count:,} splits of {sampler.rows:,} rows, and the limit is "
            f"{min(MAX_SPLITS, MAX_INDICES // sampler.rows):,}: use one with fewer, such as kf10"
        )


def _require_two_classes(name: str, trains: Iterable[Rows], sampler: Sampler) -> None:
    if sampler.has_classes and not any(
        len(train) and np.ptp(sampler.labels[train]) for train in trains
    ):
        raise UnsuitableProcedure(
            f"{name} leaves only one class to train on in every split: it needs more "
            f"{'groups' if sampler.grouped else 'rows'} of at least two classes"
        )


def _run_splitter(
    splitter: Any, X: Any, y: ArrayLike, groups: ArrayLike | None, seed: int
) -> list[Any]:
    # A seeded copy: the splitter would otherwise draw from, and move, a shared generator.
    splitter = copy.deepcopy(splitter)
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter.random_state = derive_seed(seed, "splitter")
    labels = np.asarray(y)
    try:
        return list(splitter.split(np.zeros((len(labels), 1)) if X is None else X, labels, groups))
    except ValueError as error:
        raise UnsuitableProcedure(f"{type(splitter).__name__} cannot run: {error}") from error


def _checked_split(pair: Any, number: int, sampler: Sampler) -> Split:
    try:
        train, validation = pair
    except (TypeError, ValueError):
        raise ValueError(f"split {number} must be a pair of (train, validation) indices") from None
    train = _checked_rows(train, f"the training rows of split {number}", sampler.rows)
    validation = _checked_rows(validation, f"the validation rows of split {number}", sampler.rows)
    if sampler.grouped:
        held_out = np.setdiff1d(validation, train)
        if np.isin(sampler.unit_of_row[held_out], sampler.unit_of_row[train]).any():
            raise ValueError(
                f"split {number} has rows of one group on both sides: use a named procedure "
                "such as 'kf5' or a splitter that takes groups, such as StratifiedGroupKFold"
            )
    return train, validation


def _checked_rows(indices: Any, what: str, rows: int) -> Rows:
    array = np.asarray(indices)
    if array.dtype == bool and array.shape == (rows,):
        array = np.flatnonzero(array)
    if array.size == 0:
        raise ValueError(f"{what} are empty")
    if array.ndim != 1 or array.dtype.kind not in "iu":
        raise ValueError(f"{what} must be a list of whole numbers, or a mask of {rows} booleans")
    if array.min() < 0 or array.max() >= rows:
        raise ValueError(
            f"{what} must lie between 0 and {rows - 1}, but run from {array.min()} to {array.max()}"
        )
    return array.astype(np.intp)
