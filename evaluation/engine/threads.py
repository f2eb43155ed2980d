"""Share folds out among threads, while the calling thread stays awake for Ctrl-C and the clock."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

# The last few folds are worked on in turns, in this many pieces each, so that five folds keep two
# threads busy to the end. Earlier folds run whole, so that few of them hold memory at once.
PIECES = 16


def share_out(
    run_piece: Callable[[int, int, int, int, bool], None],
    threads: int,
    folds: Sequence[int],
    points: int,
    stop: np.ndarray,
    seconds: float,
) -> None:
    """Call run_piece(thread, fold, first point, last point, is_final) in order for each fold.

    `stop[0]` is set, and the threads have ended, if time runs out or anything raises.
    """
    waiting, lock, unfinished = deque((fold, 0) for fold in folds), threading.Lock(), [len(folds)]

    def serve(thread: int) -> None:
        while not stop[0]:
            with lock:
                if not waiting:
                    return
                fold, first = waiting.popleft()
                takes_turns = threads > 1 and unfinished[0] < 2 * threads
            last = min(first - (-points // PIECES), points) if takes_turns else points
            run_piece(thread, fold, first, last, last == points)
            with lock:
                if last == points:
                    unfinished[0] -= 1
                else:
                    waiting.append((fold, last))

    with ThreadPoolExecutor(threads) as pool:
        is_done = False
        try:
            futures = [pool.submit(serve, thread) for thread in range(threads)]
            timeout = min(max(seconds, 0.0), threading.TIMEOUT_MAX)
            done, running = wait(futures, timeout, FIRST_EXCEPTION)
            for future in done:
                future.result()
            is_done = not running
        finally:
            stop[0] = not is_done
