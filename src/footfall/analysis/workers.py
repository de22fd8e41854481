"""Who works on the parts of an analysis: threads, processes or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from footfall import progress
from footfall.analysis.pools import Pool, Processes, Threads
from footfall.analysis.tasks import as_a_part
from footfall.errors import InputError, WorkersLostError
from footfall.options import parsed, whole_number

_Result = TypeVar("_Result")
_SECONDS_BETWEEN_CHECKS = 1


class Workers(ExitStack):
    """A context in which `map` runs tasks. They read and write files, and return little."""

    def __init__(self, processes: Any = None, scheduler: str | None = None) -> None:
        super().__init__()
        if processes is not None and scheduler is not None:
            raise InputError("--workers and --scheduler contradict each other: give one.")
        self._processes = None if processes is None else parsed("workers", processes, whole_number)
        self._shared: Path | None = None
        self.are_remote = scheduler is not None
        self.are_processes = self.are_remote or (self._processes or 1) > 1
        if scheduler is not None:
            from footfall.analysis.cluster import Cluster

            self._pool = self.enter_context(Cluster(scheduler))

    @cached_property
    def _pool(self) -> Pool:
        return self.enter_context(Processes(self._processes) if self._processes else Threads())

    @property
    def ahead(self) -> int:
        """How many tasks keep them busy. A cluster's workers come and go."""
        return 2 * self._pool.size

    def check_access(self, file: Path) -> None:
        """From now on a worker takes no task unless it sees this file, which must exist."""
        self._shared = file

    def map(
        self, doing: str, work: Callable[..., _Result], tasks: Iterable[tuple[Any, ...]], count: int
    ) -> Iterator[_Result]:
        """`work(*task)` for each of `count` tasks, in order. Only a few are ahead at a time."""
        progress.step(doing, *((0, count) if count > 1 else ()))
        if not self.are_remote and (count == 1 or self._processes == 1):
            results = (copy_context().run(as_a_part, work, task) for task in tasks)
        else:
            results = self._in_order(work, tasks)
        with closing(results):
            for done, result in enumerate(results, 1):
                progress.step(doing, done, count)
                yield result

    def submit(self, work: Callable[..., _Result], *task: Any) -> Future[_Result]:
        return self._pool.submit(work, task, self._shared)

    def first_done(self, futures: Collection[Future[_Result]]) -> Future[_Result]:
        """Wait for one, for as long as there is anyone to work on it."""
        while not (done := wait(futures, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done):
            self._pool.check()
        self._pool.refuse_if_lost(future := done.pop())
        return future

    def _in_order(
        self, work: Callable[..., _Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Generator[_Result]:
        ahead: deque[Future[_Result]] = deque()
        try:
            for task in tasks:
                ahead.append(self.submit(work, *task))
                if len(ahead) > self.ahead:
                    yield self.first_done([ahead.popleft()]).result()
            while ahead:
                yield self.first_done([ahead.popleft()]).result()
        except WorkersLostError:
            raise
        except Exception:
            # The work may be removed next, and a task that ran on would leave files in its place.
            for future in ahead:
                self.first_done([future])
            raise
