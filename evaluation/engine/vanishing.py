"""The bias that libsvm finds when gamma is so large that the kernel matrix is the identity.

With classes of one size the true bias is then smaller than a rounding error, and so is every
decision value: the predictions depend on the order of libsvm's arithmetic. That order is known.
Ties go to the last row, so it pairs the rows of the two classes from last to first, one step each.
"""

from svmtune.evaluation.engine.distances import fetch_rows, fetched_row
from svmtune.evaluation.engine.kernel import PREDICTION_UNIT, column_of, end_column, kernel_of, precise_kernel
from svmtune.evaluation.engine.lanes import WIDTH, load, narrow, store, widen
from svmtune.evaluation.engine.native import compiled
from svmtune.evaluation.engine.state import Geometry, Work
from svmtune.evaluation.engine.warm_start import cold_start

NEGLIGIBLE = 1e-13


@compiled
def has_vanished(work: Work, rows: int) -> bool:
    """Whether no row of two classes of this size feels any other."""
    for row in range(rows):
        for variable, label in ((row, 1.0), (work.positives + row, -1.0)):
            beta = work.beta[variable]
            if abs(label - beta - work.residual[variable]) > NEGLIGIBLE:
                return False
            if min(abs(work.low[variable] + work.high[variable]), 1.0) != min(work.high[0], 1.0):
                return False
    return True


@compiled
def replay_libsvm(geometry: Geometry, work: Work, rows: int) -> None:
    cold_start(work)
    kernel, step, pair = kernel_of(geometry, work), min(work.high[0], 1.0), work.changed_rows
    for row in range(rows - 1, -1, -1):
        if work.stop[0]:
            return
        work.beta[row], work.beta[work.positives + row] = step, -step
        pair[0], pair[1] = column_of(work, row), column_of(work, work.positives + row)
        fetch_rows(geometry, work, pair, 2, work.first_positive, end_column(work))
        positive, negative = fetched_row(geometry, work, 0), fetched_row(geometry, work, 1)
        for first in range(0, work.size, WIDTH):
            column = column_of(work, first)
            up = narrow(precise_kernel(kernel, positive, column, 0) * PREDICTION_UNIT)
            down = narrow(precise_kernel(kernel, negative, column, 0) * PREDICTION_UNIT)
            change = widen(up) * step - widen(down) * step
            store(work.residual, first, load(work.residual, first) - change)
