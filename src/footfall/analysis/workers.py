"""Who works on the parts of an analysis: threads, processes or a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from footfall import progress
from footfall.analysis.work import VERSION
from footfall.errors import InputError
from footfall.options import parsed, whole_number

_Result = TypeVar("_Result")
_MOST_THREADS = 4  # each holds a part in memory, and its kernels use all cores anyway
_PATIENCE = 30  # seconds, for a scheduler to answer and for its first worker to join


class Workers(ExitStack):
    """A context in which `map` runs tasks. They read and write files, and return little."""

    def __init__(self, processes: Any = None, scheduler: str | None = None) -> None:
        super().__init__()
        if processes is not None and scheduler is not None:
            raise InputError("--workers and --scheduler contradict each other: give one.")
        self._processes = None if processes is None else parsed("workers", processes, whole_number)
        self._client = None if scheduler is None else self.enter_context(_connected(scheduler))

    def map(
        self, doing: str, work: Callable[..., _Result], tasks: Iterable[tuple[Any, ...]], count: int
    ) -> Iterator[_Result]:
        """`work(*task)` for each of `count` tasks, in order. Only a few are ahead at a time."""
        progress.step(doing, *((0, count) if count > 1 else ()))
        if self._client is None and (count == 1 or self._processes == 1):
            results: Iterator[_Result] = (copy_context().run(_as_a_part, work, it) for it in tasks)
        else:
            results = self._submitted(work, tasks)
        for done, result in enumerate(results, 1):
            progress.step(doing, done, count)
            yield result

    def check_access(self, file: Path) -> None:
        """A cluster's workers must have this release, and see the files that this process does."""
        if self._client is None:
            return
        try:
            answers = self._client.run(_introduce, file)
        except ImportError:
            raise InputError("The cluster's workers lack footfall. Install it there.") from None
        for worker, (version, sees_it) in answers.items():
            if version != VERSION:
                raise InputError(
                    f"The worker {worker} has footfall {version}, not {VERSION}. "
                    "Install the same release everywhere."
                )
            if not sees_it:
                raise InputError(
                    f"The worker {worker} cannot see {file.parent}. Put --out on S3, or on a disk "
                    "that all machines mount at the same path."
                )

    def _submitted(
        self, work: Callable[..., _Result], tasks: Iterable[tuple[Any, ...]]
    ) -> Iterator[_Result]:
        ahead: deque[Future[_Result]] = deque()
        try:
            for task in tasks:
                ahead.append(self._executor.submit(_as_a_part, work, task))
                if len(ahead) > 2 * self._at_once:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for future in ahead:
                future.cancel()

    @cached_property
    def _at_once(self) -> int:
        if self._client is not None:
            return max(1, int(sum(self._client.nthreads().values())))
        return self._processes or min(pl.thread_pool_size(), _MOST_THREADS)

    @cached_property
    def _executor(self) -> Executor:
        executor: Executor
        if self._client is not None:
            executor = self._client.get_executor(pure=False)
        elif self._processes is None:
            executor = ThreadPoolExecutor(self._at_once)
        else:
            import loky  # unlike the standard pool, it does not run the caller's script again

            threads = max(1, pl.thread_pool_size() // self._processes)
            variables = {"POLARS_MAX_THREADS": str(threads)}
            executor = loky.ProcessPoolExecutor(self._processes, env=variables)
        return self.enter_context(executor)


def _as_a_part(work: Callable[..., _Result], task: tuple[Any, ...]) -> _Result:
    progress.is_a_part.set(True)
    return work(*task)


def _introduce(file: Path) -> tuple[str, bool]:
    return VERSION, file.exists()


def _connected(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs the extra `cluster`: pip install 'footfall[cluster]'."
        ) from None
    try:
        client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Give its address, like tcp://HOST:8786."
        ) from None
    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        client.close()
        raise InputError(f"{scheduler} has no workers. Start one with `dask worker`.") from None
    return client
