"""Lay out a fold's rows for the compiled engine, and allocate its memory."""

import ctypes
import math
import time
from typing import Any

import numpy as np
from scipy import sparse

from svmtune.evaluation.engine.cholesky import factor_length
from svmtune.evaluation.engine.interface import Fold, Solution
from svmtune.evaluation.engine.lanes import WIDTH
from svmtune.evaluation.engine.smo import MAX_BLOCK
from svmtune.evaluation.engine.state import (
    GROUP,
    RBF,
    VOTERS,
    Blend,
    Geometry,
    Split,
    Work,
)

# Newton steps are for free sets up to this size; their cost grows with its cube.
MAX_FACTOR = 2048
# Held-out rows are predicted up to this many at a time, with this much room for decision values.
MAX_CHUNK, DECISION_BYTES = 512, 2**22
# Sparse rows at least this full, with at most this many cells, are faster as dense ones.
DENSE_SHARE, DENSE_CELLS = 0.15, 2**24

_thread_clock = ctypes.CFUNCTYPE(ctypes.c_double)(time.thread_time)


def padded(count: Any) -> Any:
    return count + -count % WIDTH


class Layout:
    """Where each of a fold's rows goes. Equal training rows become one, of their summed weight."""

    def __init__(self, fold: Fold, row_kinds: np.ndarray) -> None:
        self.fold = fold
        keys = row_kinds[fold.train] * (fold.targets.max() + 1) + fold.targets
        _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
        picks = np.sort(first)
        weights, labels = np.bincount(kinds, fold.weights)[kinds[picks]], fold.targets[picks]
        order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
        self.labels = np.flatnonzero(counts)
        self.sizes = counts[self.labels]
        self.widths = widths = padded(self.sizes)
        self._picks, self._weights = picks[order], weights[order]
        self.training_columns = int(widths.sum())
        self.held_out_columns = padded(len(fold.validation)) + padded(len(fold.test))
        self.pairs = math.comb(len(widths), 2)
        self.size = self.training_columns * (len(widths) - 1)
        self.largest_pair = sum(sorted(widths.tolist())[-2:])

    def _training_places(self) -> np.ndarray:
        padding = self.widths - self.sizes
        return np.arange(len(self._picks)) + np.repeat(np.cumsum(padding) - padding, self.sizes)

    def rows_and_places(self) -> tuple[np.ndarray, np.ndarray]:
        """Which of the fold's prepared rows are needed, and the column of each."""
        fold, validated = self.fold, len(self.fold.validation)
        held_out = np.arange(validated + len(fold.test))
        places = held_out + self.training_columns
        places[validated:] += -validated % WIDTH
        return (
            np.concatenate([self._picks, held_out + len(fold.train)]),
            np.concatenate([self._training_places(), places]),
        )

    def solution(self, split: Split) -> Solution:
        classes, places = len(self.labels), self._training_places()
        own = np.repeat(np.arange(classes), self.sizes)
        starts = split.pair_starts.reshape(classes, classes)
        others = np.arange(classes - 1)[:, None]
        beta = split.beta[starts[own, others + (others >= own)] + places - split.class_starts[own]]
        used = beta.any(axis=0)
        return Solution(
            self._picks[used],
            beta[:, used],
            split.bias.copy(),
            self.labels,
            np.bincount(own[used], minlength=classes),
            bool((split.violation <= 1e-3).all()),
        )

    def stride(self, kind: int) -> int:
        return self.training_columns + self.held_out_columns * (1 if kind == RBF else 2)

    def make_split(self, slots: int, first_validation: int, first_test: int) -> Split:
        classes, pairs, widths = len(self.labels), self.pairs, self.widths
        split = Split(
            classes=classes,
            pairs=pairs,
            size=self.size,
            slots=slots,
            neighbours=min(slots, 6 if self.largest_pair > 512 else 4),
            validation_rows=len(self.fold.validation),
            test_rows=len(self.fold.test),
            first_validation=first_validation,
            first_test=first_test,
        )
        split.allocate(
            labels=classes,
            class_starts=classes + 1,
            class_sizes=classes,
            weight=self.training_columns,
            pair_starts=classes**2,
            **dict.fromkeys(("beta", "residual"), self.size),
            **dict.fromkeys(("bias", "violation", "has_bounded"), pairs),
            **dict.fromkeys(("archive_cost", "archive_reach", "archive_width"), padded(slots)),
        )
        split.reserve(archive=slots * self.size, archive_peak=slots * pairs)
        split.labels[:], split.class_sizes[:] = self.labels, self.sizes
        split.class_starts[1:] = np.cumsum(widths)
        split.weight[self._training_places()] = self._weights
        lengths = (widths[:, None] + widths) * (self.labels[:, None] < self.labels)
        starts = np.cumsum(lengths).reshape(lengths.shape) - lengths
        split.pair_starts[:] = np.where(lengths, starts, starts.T + widths).ravel()
        return split

    def make_geometry(self, table: Any, places: np.ndarray, kind: int, capacity: int) -> Geometry:
        columns, (count, features) = self.training_columns + self.held_out_columns, table.shape
        if sparse.issparse(table) and count * features <= min(table.nnz / DENSE_SHARE, DENSE_CELLS):
            table = table.toarray()
        capacity = min(capacity, self.training_columns)
        geometry = Geometry(
            kind=kind,
            columns=columns,
            training_columns=self.training_columns,
            features=features,
            is_sparse=sparse.issparse(table),
            stride=self.stride(kind),
            capacity=capacity,
        )
        panels = 0 if sparse.issparse(table) else columns * features
        geometry.allocate(norms=columns, slot_of=self.training_columns, panels=panels)
        geometry.reserve(cache=(GROUP + capacity) * self.stride(kind))
        if sparse.issparse(table):
            _fill_sparse(geometry, table, places)
            return geometry
        if kind == RBF:
            # Distances come from dot products, which cancel badly far from the origin.
            table = table - table[0]
        geometry.norms[places] = np.einsum("ij,ij->i", table, table)
        geometry.panels.reshape(-1, features, WIDTH)[places // WIDTH, :, places % WIDTH] = table
        return geometry


def _fill_sparse(geometry: Geometry, table: Any, places: np.ndarray) -> None:
    cells = table.tocoo()
    shape = geometry.columns, geometry.features
    by_row = sparse.csr_matrix((cells.data, (places[cells.row], cells.col)), shape=shape)
    by_feature = by_row.tocsc()
    geometry.norms[:] = np.asarray(by_row.multiply(by_row).sum(axis=1)).ravel()
    geometry.row_starts = by_row.indptr.astype(np.int64)
    geometry.row_features = by_row.indices.astype(np.int32)
    geometry.row_values = by_row.data
    geometry.feature_starts = by_feature.indptr.astype(np.int64)
    geometry.feature_rows = by_feature.indices.astype(np.int32)
    geometry.feature_values = by_feature.data


def work_bytes(largest_pair: int) -> int:
    block, factor = min(largest_pair, MAX_BLOCK), min(largest_pair, MAX_FACTOR)
    return 4 * block**2 + 8 * factor_length(factor) + 2 * DECISION_BYTES


def make_work(layouts: list[Layout], stop: np.ndarray, coef0: float) -> Work:
    """Scratch memory for one thread, large enough for any of the folds."""
    size = max(layout.largest_pair for layout in layouts)
    classes = max(len(layout.labels) for layout in layouts)
    held_out = max(layout.held_out_columns for layout in layouts)
    columns = max(layout.training_columns for layout in layouts) + held_out
    pairs = max(math.comb(classes, 2), 1)
    block, factor = min(size, MAX_BLOCK), min(size, MAX_FACTOR)
    chunk = min(max(held_out, WIDTH), MAX_CHUNK, padded(DECISION_BYTES // (8 * pairs) + 1))
    work = Work(
        stop=stop,
        clock=ctypes.cast(_thread_clock, ctypes.c_void_p).value,
        coef0=coef0,
        block_capacity=block,
        factor_capacity=factor,
        chunk=chunk,
    )
    lengths = {
        "low high target listed changes": size + WIDTH,
        "block_index block_column block_beta block_low block_high block_residual": block + WIDTH,
        "block_diagonal can_rise can_fall visits block_slot factor_place": block,
        "factor_variable pivot_inverse forward_residual forward_ones direction": factor,
        "free_beta free_low free_high cosines sines": factor,
        "neighbour_distance spilled cost_offset width_offset": WIDTH,
        "cost_ratio product_ratio own_variogram": WIDTH,
        "covariance": WIDTH**2,
        "wanted_rows group_rows one_row row_slots voters voter_beta": VOTERS + WIDTH,
        "votes shaky_wins shaky_losses": classes * WIDTH,
    }
    named = {name: length for names, length in lengths.items() for name in names.split()}
    work.allocate(products=columns, is_close=pairs, **named)
    work.reserve(
        block=block**2,
        factor=factor_length(factor),
        voter_values=VOTERS * chunk,
        decisions=pairs * chunk,
    )
    for name in ("general_blend", "separable_blend"):
        blend = Blend()
        blend.allocate(slots=WIDTH, relative_costs=WIDTH, weights=WIDTH, scaled_weights=WIDTH)
        setattr(work, name, blend)
    return work
