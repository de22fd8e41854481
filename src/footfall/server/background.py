"""Threads beside the event loop, for writing and for work that would hold other requests up."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from footfall.server import limits
from footfall.server.gate import Gate
from footfall.server.refusal import overloaded
from footfall.store.database import Database, Row

_Result = TypeVar("_Result")


class Lane:
    """A thread with a connection of its own, which runs jobs in turn."""

    def __init__(self, database: Database) -> None:
        self._database, self._thread, self._waiting = database, ThreadPoolExecutor(1), 0

    async def run(self, job: Callable[[Database], _Result]) -> _Result:
        if self._waiting >= limits.WAITING_JOBS:
            raise overloaded()
        self._waiting += 1
        try:
            return await asyncio.wrap_future(self._thread.submit(job, self._database))
        finally:
            self._waiting -= 1

    def close(self) -> None:
        self._thread.shutdown()
        self._database.close()


class Writer(Lane):
    """Batches that come during a commit share the next one, and so one wait for the disk."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._gathered: list[Sequence[Row]] = []
        self._next: asyncio.Task[list[tuple[int, int]]] | None = None
        self.gate = Gate()
        self._turn = asyncio.Lock()

    async def add(self, rows: Sequence[Row]) -> tuple[int, int]:
        """Returns once the rows are durable, with the numbers that were new and left out."""
        if self._next is None:
            self._next = asyncio.create_task(self._commit())
        position = len(self._gathered)
        self._gathered.append(rows)
        return (await asyncio.shield(self._next))[position]

    async def _commit(self) -> list[tuple[int, int]]:
        async with self._turn:
            batches, self._gathered, self._next = self._gathered, [], None
            return await self.run(lambda database: self.gate.add(database, batches))
