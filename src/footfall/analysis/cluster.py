"""A Dask cluster as a pool. Dask itself gives a lost worker's tasks to the others."""

import logging
import pickle
import time
import uuid
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from footfall import progress
from footfall.analysis.pools import RESUME, Pool
from footfall.analysis.tasks import packed
from footfall.errors import InputError, MissingExtraError, UnfitWorkerError, WorkersLostError

try:
    import dask.config
    import distributed
    from distributed.versions import VersionMismatchWarning
except ImportError:
    raise MissingExtraError.for_("--scheduler", "cluster") from None

PATIENCE = 30  # seconds, for a scheduler to answer, and for a worker to join when there is none
_LOGGERS = ("distributed", "distributed.client", "tornado.application")


class Cluster(Pool):
    def __init__(self, address: str) -> None:
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError("--scheduler is blank. Give its address, like tcp://HOST:8786.")
        self._address, self.size = address, 1
        self._empty_since: float | None = None
        with ExitStack() as stack:
            _hush(stack)
            self._client = _connected(address)
            stack.callback(self._close)
            try:
                self._client.wait_for_workers(1, timeout=PATIENCE)
            except OSError:
                raise InputError(
                    f"{address} has no workers. Start one with `dask worker {address}`."
                ) from None
            self.check()
            self._stack = stack.pop_all()

    def submit(
        self, work: Callable[..., Any], task: tuple[Any, ...], shared: Path | None
    ) -> Future[Any]:
        key = f"{work.__name__.strip('_')}-{uuid.uuid4().hex}"
        content = packed(work, task, shared)
        self.check()  # which also counts those who have joined
        future: Future[Any] = self._client.get_executor().submit(pickle.loads, content, key=key)
        return future

    def check(self) -> None:
        if self._client.status != "running":
            raise self._cut_off()
        try:
            threads = sum(self._client.nthreads(callback_timeout=PATIENCE).values())
        except OSError:
            raise self._cut_off() from None
        if threads:
            self.size, self._empty_since = threads, None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
        elif time.monotonic() - self._empty_since > PATIENCE:
            raise WorkersLostError(
                f"{self._address} has had no workers for {PATIENCE} s. Start some. {RESUME}"
            )
        else:
            progress.step("Waiting for a worker to join")

    def refuse_if_lost(self, done: Future[Any]) -> None:
        if done.cancelled():
            raise self._cut_off()
        if isinstance(problem := done.exception(), distributed.KilledWorker):
            raise WorkersLostError(
                "One task's workers died time after time, most likely for lack of memory. "
                f"Give each a larger --memory-limit, or fewer threads. {RESUME}"
            )
        if isinstance(problem, ImportError):
            raise UnfitWorkerError(
                f"A worker lacks {problem.name}. Install the same release of footfall everywhere."
            )

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _cut_off(self) -> WorkersLostError:
        return WorkersLostError(f"The scheduler at {self._address} was lost. Restart it. {RESUME}")

    def _close(self) -> None:
        """The scheduler then forgets our tasks."""
        with suppress(OSError):
            self._client.close(timeout=2)


def _hush(stack: ExitStack) -> None:
    """Dask would log a traceback for each failure that we put in one line."""
    for logger in map(logging.getLogger, _LOGGERS):
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
    # A task's visits travel with it. Were they scattered, they would be lost with their worker.
    stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))


def _connected(address: str) -> Any:
    try:
        # The releases that matter are checked on the workers.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address}. Give its address, like tcp://HOST:8786."
        ) from None
