"""One worker's state: its connections, and the analysis in service."""

import asyncio
import gc
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from footfall.errors import InputError
from footfall.server import limits, log, metrics, retention
from footfall.server.background import Lane, Writer
from footfall.server.eraser import Eraser
from footfall.server.gate import barred_by
from footfall.server.occupancy import Watch
from footfall.server.served import Served
from footfall.server.settings import Settings
from footfall.server.visitors import Visitors
from footfall.server.warming import warm
from footfall.store.database import Row, UnavailableError, open_database
from footfall.store.folders import ANALYSIS
from footfall.store.key import hasher_of

_LOOK_SECONDS = 0.5
_RETRY_SECONDS = 30  # a folder that is being copied in may be whole by then


class Service:
    def __init__(self, settings: Settings, counters: metrics.Metrics) -> None:
        self._settings, self.metrics, self.is_stale = settings, counters, False
        manifest = ANALYSIS.read_index(settings.folder)
        hasher = hasher_of(settings.folder, manifest)
        self._reader = open_database(settings.database, patience=limits.READ_SECONDS)
        # The events outlast any one analysis, so their scope is the server's.
        self._hasher = hasher.as_in(self._reader.fingerprint())
        self.writer = Writer(open_database(settings.database))
        self.slow = Lane(open_database(settings.database))
        self.tracer = Lane(open_database(settings.database))
        self.folder, self.eraser = settings.folder, Eraser(settings.folder, settings.database)
        self._put_in_service(*self._load(is_first=True))
        self._sweeper = retention.Sweeper(settings.database)
        self._sweeper.sweep(self.served)

    async def store(self, rows: Sequence[Row]) -> tuple[int, int]:
        """Returns once the rows are durable, with the numbers that were repeated and left out."""
        new, left_out = await self.writer.add(rows) if rows else (0, 0)
        self.metrics.count(metrics.STORED, new)
        self.metrics.count(metrics.REPEATED, repeated := len(rows) - new - left_out)
        return repeated, left_out

    def close(self) -> None:
        for each in (self.writer, self.slow, self.tracer, self._reader):
            each.close()

    async def follow_the_folder(self) -> None:
        """Requests go on meanwhile, and each is answered from one analysis or the other."""
        broken, retry_at = None, 0.0
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            stamp = self._stamp()
            if stamp == self._in_service:
                self.is_stale = False
            elif stamp is not None and (stamp != broken or time.monotonic() > retry_at):
                try:
                    self._put_in_service(*await asyncio.to_thread(self._load))
                    log.logger.info("Serving the new analysis in %s.", self._settings.folder)
                except InputError as problem:
                    if stamp != broken:
                        log.logger.error("The earlier analysis stays in service. %s", problem)
                        self.metrics.count(metrics.REFUSED)
                    broken, retry_at, self.is_stale = stamp, time.monotonic() + _RETRY_SECONDS, True

    async def keep_to_the_retention(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_SECONDS)
            if self._sweeper.is_due(self.served):
                await asyncio.to_thread(self._sweeper.sweep, self.served)
                # A worker that is asked nothing would keep its copies.
                self.visitors, self.watch = Visitors(self.served, self._reader), Watch(self.served)

    def _stamp(self) -> tuple[int, ...] | None:
        lists = filter(Path.exists, map(Path, self._settings.opt_out))
        try:
            found = [file.stat() for file in (self._settings.folder / ANALYSIS.index, *lists)]
        except OSError:
            return None
        return tuple(each for it in found for each in (it.st_ino, it.st_mtime_ns, it.st_size))

    def _load(self, is_first: bool = False) -> tuple[Served, tuple[int, ...] | None]:
        """Again if the folder was replaced meanwhile, or two analyses would be mixed."""
        while True:
            stamp = self._stamp()
            try:
                served = self._checked(is_first)
            except InputError:
                if stamp == self._stamp():
                    raise
            if stamp == self._stamp():
                return served, stamp

    def _checked(self, is_first: bool) -> Served:
        folder = self._settings.folder
        try:
            served = Served(folder, self._hasher, self._reader.identity)
            warm(served)
            with closing(open_database(self._settings.database)) as database:
                database.bind(self._hasher.fingerprint, served.times.clock)
                database.claim(served.venue_id, not is_first or served.is_fed_back)
                self.writer.gate.barred = barred_by(folder, self._settings.opt_out, database)
        except UnavailableError as problem:
            raise InputError(f"The database is unavailable: {problem}. Try again.") from None
        except (InputError, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as problem:  # damage takes any form, a panic in Polars too
            log.fault("Loading the analysis", problem)
            raise InputError(f"{folder} is damaged. Run the analysis again.") from None
        return served

    def _put_in_service(self, served: Served, stamp: tuple[int, ...] | None) -> None:
        self.served, self._in_service, self.is_stale = served, stamp, False
        self.visitors, self.watch = Visitors(served, self._reader), Watch(served)
        self.metrics.count(metrics.LOADED)
        # The collector would otherwise walk every library's objects in the middle of a request.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
