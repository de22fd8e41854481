"""One process that answers requests."""

import asyncio
import gc
import multiprocessing
import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import uvicorn

from footfall.errors import InputError
from footfall.server import log
from footfall.server.asgi import Application
from footfall.server.metrics import Metrics
from footfall.server.settings import Settings
from footfall.server.tokens import Tokens

_KEEP_ALIVE = 75  # seconds: longer than a proxy's, which would otherwise meet closed connections
_TO_FINISH = 10


def work(
    settings: Settings, listener: socket.socket, metrics: Metrics, on_ready: Callable[[], None]
) -> None:
    """Load the analysis, and answer until SIGINT or SIGTERM."""
    log.to_stderr()
    sys.setswitchinterval(0.0005)  # how long a request may wait for another thread's Python
    gc.disable()  # starting makes little garbage, and looking for it takes a sixth of the time
    try:
        from footfall.server.routes import Api
        from footfall.server.service import Service

        service = Service(settings, metrics)
    finally:
        gc.enable()
    config = uvicorn.Config(
        Application(Api(service).routes, Tokens(settings.token), metrics),
        interface="asgi3",
        lifespan="off",
        # URLs hold visitors' ids, and uvicorn logs a WebSocket's even with no access log.
        access_log=False,
        ws="none",
        log_config=None,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE,
        timeout_graceful_shutdown=_TO_FINISH,
    )

    async def answer() -> None:
        duties = asyncio.gather(
            service.follow_the_folder(),
            service.keep_to_the_retention(),
            service.eraser.keep_trying(),
        )
        listener.listen(config.backlog)
        on_ready()
        try:
            await uvicorn.Server(config).serve([listener])
        finally:
            duties.cancel()
            with suppress(asyncio.CancelledError):
                await duties

    try:
        with asyncio.Runner(loop_factory=config.get_loop_factory()) as runner:
            runner.run(answer())
    finally:
        service.close()


def work_for_parent(
    settings: Settings, listener: socket.socket, counters: Any, number: int, pipe: Connection
) -> None:
    """As one of several. The parent is sent None once it is ready, or what is wrong."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        work(settings, listener, Metrics(counters, number), lambda: pipe.send(None))
    except InputError as problem:
        pipe.send(str(problem))
    except KeyboardInterrupt:
        pass


def _end_with_parent() -> None:
    """After kill -9, an orphan would keep the port from the next server."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
