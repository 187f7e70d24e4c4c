"""Marking many submissions on all cores, so that no one of them can stop the rest."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

FEWEST_FOR_A_POOL = 8
BATCH = 4  # Items sent to a worker at once.
_work: Callable[[Any], Any]  # In a worker: what it does to each item.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def on_all_cores(
    work: Callable[[Item], Result], items: Sequence[Item], instead: Callable[[Item], Result]
) -> Iterator[Result]:
    """The results in order. `instead` gives the one for an item on which the worker dies, as from lack of memory."""
    if len(items) < FEWEST_FOR_A_POOL or cores() == 1 or multiprocessing.current_process().daemon:
        yield from map(work, items)
        return
    done = alone_until = 0
    while done < len(items):
        # After a death, the items that were under way go one at a time, to find the one at fault.
        is_alone = done < alone_until
        try:
            for result in _pooled(work, items[done:alone_until] if is_alone else items[done:], is_alone):
                done += 1
                yield result
        except BrokenProcessPool:
            if is_alone:
                yield instead(items[done])
                done += 1
            else:
                alone_until = min(len(items), done + BATCH * (cores() + 1))


def _pooled(work: Callable[[Item], Result], items: Sequence[Item], is_alone: bool) -> Iterator[Result]:
    size, workers = (1, 1) if is_alone else (BATCH, min(cores(), 61, -(-len(items) // BATCH)))  # Windows allows 61.
    # A forked worker starts with the models loaded, and needs no guard in the user's script.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(workers, context, _start, (work,))
    pending = deque[Future[list[Result]]]()
    try:
        for start in range(0, len(items), size):
            pending.append(pool.submit(_do, items[start : start + size]))
            if is_alone or len(pending) > 8 * workers:  # A short queue keeps the memory constant.
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # What was imported and loaded need not be searched for garbage again and again.
    for stop in (signal.SIGINT, signal.SIGTERM):  # These end it at once, with no traceback.
        signal.signal(stop, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(items: Sequence[Any]) -> list[Any]:
    return [_work(item) for item in items]
