"""Threads and processes on this machine, and what they share with a cluster."""

import atexit
import gc
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import polars as pl

from footfall.analysis.tasks import as_a_part, packed
from footfall.errors import WorkersLostError
from footfall.store.key import KEY_VARIABLE

RESUME = "Run the same command again, and it will resume."
_MOST_THREADS = 4  # each holds a part in memory, and its kernels use all cores anyway


class Pool(AbstractContextManager["Pool"]):
    size: int  # tasks that run at once

    def submit(
        self, work: Callable[..., Any], task: tuple[Any, ...], shared: Path | None
    ) -> Future[Any]:
        """`shared` is a file that the worker must see."""
        raise NotImplementedError

    def check(self) -> None:
        """Called while waiting. Raises if no result will come."""

    def refuse_if_lost(self, done: Future[Any]) -> None:
        """Raise if a task ended for want of a worker, and not by a fault of its own."""


class Threads(Pool):
    def __init__(self) -> None:
        self.size = min(pl.thread_pool_size(), _MOST_THREADS)
        self._executor = ThreadPoolExecutor(self.size)

    def submit(
        self, work: Callable[..., Any], task: tuple[Any, ...], shared: Path | None
    ) -> Future[Any]:
        return self._executor.submit(as_a_part, work, task)

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(cancel_futures=True)


class Processes(Pool):
    def __init__(self, size: int) -> None:
        import loky  # unlike the standard pool, it does not run the caller's script again

        variables = {
            "POLARS_MAX_THREADS": str(max(1, pl.thread_pool_size() // size)),
            "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # it would take a large part for a leak
            KEY_VARIABLE: "",
        }
        self.size = size
        self._executor = loky.ProcessPoolExecutor(
            size, initializer=_begin, initargs=(os.getpid(),), env=variables
        )

    def submit(
        self, work: Callable[..., Any], task: tuple[Any, ...], shared: Path | None
    ) -> Future[Any]:
        try:
            future: Future[Any] = self._executor.submit(pickle.loads, packed(work, task, None))
        except BrokenExecutor:
            raise _killed() from None
        return future

    def refuse_if_lost(self, done: Future[Any]) -> None:
        if isinstance(done.exception(), BrokenExecutor):
            raise _killed()

    def __exit__(self, failure: object, *_: object) -> None:
        self._executor.shutdown(kill_workers=failure is not None)


def _killed() -> WorkersLostError:
    return WorkersLostError(
        "A worker process was killed, most likely for lack of memory. Run the command again with "
        "fewer --workers, and it will resume."
    )


def _begin(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    atexit.register(gc.freeze)
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """An orphan would hold its memory for good."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
