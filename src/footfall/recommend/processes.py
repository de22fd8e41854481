"""Spreading work that holds the GIL over all cores."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

import polars as pl

_Result = TypeVar("_Result")
_FEWEST_SHARED = 4  # tasks: fewer are over before processes would pay
_work: Callable[[int], Any]  # set in each child


def in_processes(work: Callable[[int], _Result], tasks: int) -> Iterator[_Result]:
    """`map(work, range(tasks))`. `work` must not use Polars, whose threads do not survive a fork.

    Forked children share the model's indexes, where spawned ones would each build their own.
    Only Linux forks safely, so elsewhere one core does the work.
    """
    cores = min(pl.thread_pool_size(), tasks)
    may_fork = sys.platform == "linux" and not multiprocessing.current_process().daemon
    if cores < 2 or tasks < _FEWEST_SHARED or not may_fork:
        yield from map(work, range(tasks))
        return
    pool = ProcessPoolExecutor(cores, multiprocessing.get_context("fork"), _begin, (work,))
    try:
        yield from pool.map(_do, range(tasks))
    finally:
        pool.shutdown(cancel_futures=True)


def _begin(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # a collection would copy every page that it walks
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(task: int) -> Any:
    return _work(task)
