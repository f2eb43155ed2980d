"""Share work out among threads, while the calling thread stays awake for Ctrl-C and the clock."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import numpy as np

from svmtune.evaluation.engine.solver.state import ABANDON

Step = Callable[[int], None]


def share_out(
    chains: Sequence[Sequence[Step]],
    threads: int,
    at_once: int,
    stop: np.ndarray,
    deadline: float,
    at_deadline: int = ABANDON,
) -> bool:
    """Call the steps of each chain in order, with the number of a thread. False if time ran out.

    Then `stop[0]` is set to `at_deadline`, and if anything raises, to ABANDON. No thread is left.
    """
    waiting, lock, unfinished = deque(map(deque, chains)), threading.Lock(), [len(chains)]

    def serve(thread: int) -> None:
        while stop[0] != ABANDON:
            with lock:
                if not waiting:
                    return
                chain = waiting.popleft()
            chain.popleft()(thread)
            with lock:
                # The last `at_once` chains take turns, which keeps all threads busy to the end.
                # Earlier ones run on, so that few of them hold memory at once.
                if not chain:
                    unfinished[0] -= 1
                elif unfinished[0] <= at_once:
                    waiting.append(chain)
                else:
                    waiting.appendleft(chain)

    pool = ThreadPoolExecutor(threads)
    try:
        futures = [pool.submit(serve, thread) for thread in range(threads)]
        seconds = min(max(deadline - time.monotonic(), 0.0), threading.TIMEOUT_MAX)
        done, running = wait(futures, seconds, FIRST_EXCEPTION)
        for future in done:
            future.result()
        stop[0] = at_deadline
        for future in running:
            future.result()
        return not running
    finally:
        stop[0] = ABANDON
        pool.shutdown()
        stop[0] = 0
