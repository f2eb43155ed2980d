"""What a run is called, what it leaves behind, and how its arrays are packed."""

import zlib
from typing import NamedTuple

import numpy as np

# The first columns of a run's table of best-so-far points. The point's coordinates follow.
LEADER_COLUMNS = ("evaluation", "batch", "seconds", "validation", "test")


class Cell(NamedTuple):
    """One run. `method` is a key that stays the same whatever else the study compares."""

    dataset: str
    method: str
    repeat: int
    fold: int


class Outcome(NamedTuple):
    """The stored result of one run. Here a higher score is better, whatever the metric."""

    status: str
    error: str | None = None
    validation: float | None = None
    test: float | None = None
    evaluations: int = 0
    seconds: float | None = None
    correct: int | None = None
    wrong: int | None = None
    unconverged: int = 0
    clipped: int = 0
    best_evaluation: int | None = None
    best_batch: int | None = None
    point: bytes | None = None
    leaders: bytes | None = None
    history: bytes | None = None
    generation: int | None = None  # points in each batch, where all are of one size
    details: str | None = None  # JSON: further columns of runs.csv, at the chosen point
    subsets: bytes | None = None  # of a search for columns


class Subsets(NamedTuple):
    """What a search for columns adds to each point of its history."""

    fitness: np.ndarray
    columns: np.ndarray  # (evaluations, columns): a mask, or weights


Record = tuple[Cell, Outcome]


def pack_floats(values: np.ndarray) -> bytes:
    return np.asarray(values, dtype="<f8").tobytes()


def unpack_floats(packed: bytes) -> np.ndarray:
    return np.frombuffer(packed, dtype="<f8")


def pack_history(points: np.ndarray, validation: np.ndarray, test: np.ndarray | None) -> bytes:
    """About ten bytes a point: scores are exact and repeat often, points keep seven digits."""
    parts = [points.T.astype("<f4").tobytes(), pack_floats(validation)]
    if test is not None:
        parts.append(pack_floats(test))
    return zlib.compress(b"".join(parts), level=1)


def unpack_history(packed: bytes, evaluations: int, dimensions: int) -> np.ndarray:
    """One row for each evaluation: the point, its validation score, and its test score or NaN."""
    raw = zlib.decompress(packed)
    points = np.frombuffer(raw, dtype="<f4", count=evaluations * dimensions)
    scores = unpack_floats(raw[points.nbytes :]).reshape(-1, evaluations)
    table = np.full((evaluations, dimensions + 2), np.nan)
    table[:, :dimensions] = points.reshape(dimensions, evaluations).T
    table[:, dimensions : dimensions + len(scores)] = scores.T
    return table


def pack_subsets(subsets: Subsets) -> bytes:
    """A bit for each switch, and three digits of each weight."""
    columns = subsets.columns
    packed = np.packbits(columns, axis=1) if columns.dtype == bool else columns.astype("<f2")
    return zlib.compress(pack_floats(subsets.fitness) + packed.tobytes(), level=1)


def unpack_subsets(packed: bytes, evaluations: int, columns: int, features: str) -> Subsets:
    raw = zlib.decompress(packed)
    fitness = unpack_floats(raw[: 8 * evaluations])
    is_mask = features == "mask"
    rows = np.frombuffer(raw, "u1" if is_mask else "<f2", offset=fitness.nbytes)
    rows = rows.reshape(evaluations, -1)
    return Subsets(fitness, np.unpackbits(rows, 1, columns).view(bool) if is_mask else rows)
