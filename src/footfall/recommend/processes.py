"""Spreading work that holds the GIL over all cores."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing import current_process
from typing import Any, TypeVar

import polars as pl

_Result = TypeVar("_Result")
_TASKS_A_PROCESS = 10  # fewer are over before one has started
_MOST_BYTES = 2 << 30  # in all the processes' copies of the work
_work: Callable[[int], Any]  # set in each child


def in_processes(work: Callable[[int], _Result], tasks: int) -> Iterator[_Result]:
    """`map(work, range(tasks))`. Each process is new, and gets a copy of `work`.

    A forked one would need no copy, but could hang on a lock that another thread had held.
    """
    cores = min(pl.thread_pool_size(), tasks // _TASKS_A_PROCESS)
    if cores > 1 and not current_process().daemon:  # which may have no children
        packed = pickle.dumps(work, 5)  # keeps arrays read-only, as their kernels were compiled
        if (cores := min(cores, _MOST_BYTES // len(packed))) > 1:
            return _shared_out(packed, tasks, cores)
    return map(work, range(tasks))


def _shared_out(packed: bytes, tasks: int, cores: int) -> Iterator[Any]:
    import loky  # unlike the standard pool, it does not run the caller's script again

    alone = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    begin = {"initializer": _begin, "initargs": ([packed], os.getpid())}
    with loky.ProcessPoolExecutor(cores, env=alone, **begin) as pool:
        yield from pool.map(_do, range(tasks))


def _begin(parcel: list[bytes], parent: int) -> None:
    global _work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _work = pickle.loads(parcel.pop())  # the pool keeps the list


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _do(task: int) -> Any:
    return _work(task)
