"""`serve`: check what can be checked at once, take the port, and keep workers running."""

import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from footfall import progress
from footfall.errors import InputError
from footfall.io.paths import local_path
from footfall.options import parsed, paths, whole_number
from footfall.server import log
from footfall.server.metrics import Metrics, shared_counters
from footfall.server.settings import Settings
from footfall.server.tokens import TOKEN_VARIABLE, main_token
from footfall.server.worker import work, work_for_parent
from footfall.store.database import default_url, open_database
from footfall.store.folders import ANALYSIS
from footfall.store.key import hasher_of

_MOST_WORKERS = 256
_SHORT_TOKEN = 16
_RESTART_SECONDS = 1


def serve(
    folder: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    database: str | None = None,
    token: str | None = None,
    opt_out: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    on_ready: Callable[[str], None] = lambda url: None,
) -> None:
    """Answer HTTP requests from an analysis until SIGINT or SIGTERM. Call it in the main thread.

    Port 0 takes any that is free. `on_ready` is given the server's URL.
    """
    folder = local_path(folder, "serve")
    path = Path(os.path.normpath(folder.absolute()))  # the working folder may be replaced
    if (workers := parsed("workers", workers, whole_number)) > _MOST_WORKERS:
        raise InputError(f"--workers {workers} is not valid: give at most {_MOST_WORKERS}.")
    hasher_of(Path(folder), ANALYSIS.read_index(Path(folder)))
    lists = tuple(map(os.path.abspath, paths(opt_out)))
    with closing(_bound(host, port)) as listener, suppress(KeyboardInterrupt):
        database = database or default_url(path)
        open_database(database, create=True).close()
        settings, counters = (
            Settings(path, database, token or _token(path), lists),
            shared_counters(workers),
        )
        name = f"[{host}]" if ":" in host else host
        url = f"http://{name}:{listener.getsockname()[1]}"
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that cleaning up happens
        if workers == 1:
            work(settings, listener, Metrics(counters, 0), lambda: on_ready(url))
        else:
            _supervise(settings, listener, counters, workers, lambda: on_ready(url))


def _token(folder: Path) -> str:
    token, is_new = main_token(folder)
    if is_new:
        progress.note(f"Made a token, which footfall token shows again: {token}")
    elif len(token) < _SHORT_TOKEN:
        progress.note(f"{TOKEN_VARIABLE} is short enough to guess. Make it long and random.")
    return token


def _bound(host: str, port: int) -> socket.socket:
    """Not yet listening: until a worker is ready, a connection is refused and not left to hang."""
    if not 0 <= port <= 65535:
        raise InputError(f"--port {port} is not valid: give a number from 0 to 65535.")
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
    try:
        listener.bind((host, port))
    except (OSError, TypeError) as problem:
        listener.close()
        raise InputError(
            f"Cannot listen on {host}, port {port}: {getattr(problem, 'strerror', problem)}. "
            "Choose another --port or --host."
        ) from None
    return listener


def _supervise(
    settings: Settings,
    listener: socket.socket,
    counters: object,
    workers: int,
    on_ready: Callable[[], None],
) -> None:
    """Our own, since uvicorn's leaves workers running when it is killed."""
    log.to_stderr()
    context = multiprocessing.get_context("spawn")  # Polars' threads do not survive a fork
    running: dict[int, BaseProcess] = {}

    def start(*numbers: int) -> list[str]:
        pipes = []
        for number in numbers:
            ours, theirs = context.Pipe(duplex=False)
            arguments = settings, listener, counters, number, theirs
            (process := context.Process(target=work_for_parent, args=arguments)).start()
            running[number] = process
            theirs.close()
            pipes.append(ours)
        return [problem for pipe in pipes if (problem := _outcome(pipe))]

    try:
        if problems := start(*range(workers)):
            raise InputError(problems[0])
        on_ready()
        while wait([process.sentinel for process in running.values()]):
            time.sleep(_RESTART_SECONDS)
            ended = [number for number, process in running.items() if not process.is_alive()]
            log.logger.error("A worker ended, and another is starting.")
            for problem in start(*ended):
                log.logger.error(problem)
    finally:
        for process in running.values():
            process.terminate()
        for process in running.values():
            process.join()


def _outcome(pipe: "multiprocessing.connection.Connection") -> str | None:
    with pipe:
        try:
            problem: str | None = pipe.recv()
        except EOFError:
            return "A worker ended as it started. Try fewer --workers: each holds the analysis."
    return problem
