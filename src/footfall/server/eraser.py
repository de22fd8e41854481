"""Erasing visitors from the served folder. Figures and models are left to the next update."""

import asyncio
from pathlib import Path

from footfall.errors import InputError
from footfall.privacy.forgetting import erase
from footfall.server import log

_RETRY_SECONDS = 30
_PATIENCE = 15.0  # seconds to wait for another worker, but not for an analysis


class Eraser:
    """Requests that come while the folder is being written share the next writing."""

    def __init__(self, folder: Path, database: str) -> None:
        self._folder, self._database, self._turn = folder, database, asyncio.Lock()
        self._due: dict[str, asyncio.Future[tuple[int, int]]] = {}
        self._problem = ""

    async def erase(self, given: str) -> tuple[int, int, str | None]:
        """The ids and events that were found, and what keeps the folder as it is, if anything."""
        done = self._due.setdefault(given, asyncio.get_running_loop().create_future())
        await asyncio.shield(self._write())
        return (*done.result(), None) if done.done() else (0, 0, self._problem)

    async def keep_trying(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            await self._write()

    async def _write(self) -> None:
        async with self._turn:
            if not (due := list(self._due)):
                return
            try:
                done = await asyncio.to_thread(
                    erase, [self._folder], due, self._database, _PATIENCE
                )
            except (InputError, OSError) as problem:
                if str(problem) != self._problem:
                    log.logger.error("Erased visitors are still in the folder: %s", problem)
                self._problem = str(problem)
            except Exception as problem:  # its text may quote an id, and the retries must go on
                log.fault("Erasing from the folder", problem)
                self._problem = "The server failed. Its log says where."
            else:
                self._problem = ""
                for given, found in zip(due, done.select("ids", "events").rows(), strict=True):
                    self._due.pop(given).set_result(found)
