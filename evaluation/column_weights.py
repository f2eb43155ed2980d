"""Learn how much each column should count in a distance (automatic relevance determination).

A Gaussian process with a Matérn 3/2 kernel explains the target columns. Its column scales and its
noise climb the marginal likelihood (Rasmussen and Williams 2006, section 5.4) for a few steps,
under a standard normal prior on each scale's logarithm, about their mean.

A step goes by the sign of the slope alone, and halves when that turns, as in Rprop. So no step
size hangs on the data, and rounding hardly ever changes the result.
"""

import hashlib
import threading
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack
from threadpoolctl import ThreadpoolController

from svmtune.evaluation.kernels import dense

STEPS, FIRST_STEP = 6, 0.7
# Each step sums the likelihoods of random blocks of rows, so its cost is linear in the rows.
BLOCK_ROWS, MOST_BLOCKS = 250, 8
FURTHEST = 8  # standard deviations, beyond which single precision would lose the other rows

_THREAD_POOLS, _THREAD_POOLS_LOCK = ThreadpoolController(), threading.Lock()


class ColumnWeigher:
    """`learn_column_weights` with a memory, as several kernels ask about the same rows."""

    def __init__(self) -> None:
        self._known: dict[bytes, np.ndarray] = {}

    def __call__(self, rows: Any, targets: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
        cells = (rows.data, rows.indices, rows.indptr) if sparse.issparse(rows) else (rows,)
        digest = hashlib.sha256()
        for part in (*cells, targets, row_weights):
            digest.update(np.ascontiguousarray(part).data)
        if (key := digest.digest()) not in self._known:
            # Blocks are too small for BLAS's threads, whose number would also change the rounding.
            with _THREAD_POOLS_LOCK, _THREAD_POOLS.limit(limits=1, user_api="blas"):
                self._known[key] = learn_column_weights(rows, targets, row_weights)
        return self._known[key]


def learn_column_weights(rows: Any, targets: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """A factor for each column, of which the largest is 1. Heavier rows count as less noisy."""
    rng, (count, columns) = np.random.default_rng(0), rows.shape
    if count > BLOCK_ROWS * MOST_BLOCKS:
        kept = rng.choice(count, BLOCK_ROWS * MOST_BLOCKS, replace=False)
        return learn_column_weights(rows[kept], targets[kept], row_weights[kept])
    rows, targets = dense(rows), targets - targets.mean(axis=0)
    spread = rows.std(axis=0)
    if columns == 1 or not spread.any() or not targets.any():
        return np.ones(columns)
    rows = np.clip(rows - rows.mean(axis=0), -FURTHEST * spread, FURTHEST * spread)
    rows = (rows / np.sqrt(2 * (spread**2).sum())).astype(np.float32)
    targets = (targets / targets.std()).astype(np.float32)
    noises = (row_weights.mean() / row_weights).clip(1 / FURTHEST, FURTHEST)
    free_targets = max(targets.shape[1] - 1, 1)  # one class's column follows from the others
    blocks = -(-count // BLOCK_ROWS)

    logs = np.append(np.zeros(columns), np.log(0.1))  # of the scales, then of the noise
    steps, last = np.full(len(logs), FIRST_STEP), np.zeros(len(logs))
    for _ in range(STEPS):
        scaled = rows * np.exp(logs[:-1]).astype(np.float32)
        slopes = np.append(logs[:-1].mean() - logs[:-1], 0)  # the prior's
        for block in np.array_split(rng.permutation(count), blocks):
            noise = noises[block] * np.exp(logs[-1])
            slopes += free_targets * _slopes(scaled[block], targets[block], noise)
        signs = np.sign(slopes)
        steps[signs * last < 0] /= 2
        logs, last = logs + steps * signs, signs
    return np.exp(logs[:-1] - logs[:-1].max())


def _slopes(rows: np.ndarray, targets: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """Of the log likelihood, for each target column, by the log of each scale and of the noise.

    With K the covariance and a = K⁻¹y, a slope is half the sum of (aa'/variance − K⁻¹) × dK.
    """
    squares = (rows * rows).sum(axis=1, keepdims=True)
    ones = np.ones_like(squares)
    kernel = np.hstack([rows, squares, ones]) @ np.hstack([-2 * rows, ones, squares]).T
    np.sqrt(np.abs(kernel, out=kernel), out=kernel)
    decay = np.exp(-kernel)
    kernel += 1
    kernel *= decay
    np.fill_diagonal(kernel, 1.0001 + noises)
    # Only lower triangles from here on. A transpose is the same matrix in Fortran's order.
    factor, failed = lapack.spotrf(kernel.T, lower=1, overwrite_a=1, clean=0)
    if failed or not targets.any():  # lost to rounding: more noise is the way back
        return np.append(np.zeros(rows.shape[1]), 1.0)
    inverse, _ = lapack.spotri(factor, lower=1, overwrite_c=1)
    solved = blas.ssymm(1, inverse, targets, lower=1)
    variance = (solved * targets).sum() / len(rows)
    excess = blas.ssyrk(-1 / variance, solved, 1, inverse, lower=1, overwrite_c=1)
    by_noise = -0.5 * excess.diagonal() @ noises
    excess *= decay.T
    sums = blas.ssymm(1, excess, np.hstack([rows, ones]), lower=1)
    return np.append(sums[:, -1] @ (rows * rows) - (rows * sums[:, :-1]).sum(axis=0), by_noise)
