"""A real Dask scheduler and its workers, as processes on loopback."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

from object_storage import free_ports

_QUIET = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(has_happened):
    deadline = time.monotonic() + 180
    while not (found := has_happened()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class DaskCluster(ExitStack):
    """Its processes work in a folder of their own, and are not given the key."""

    def __init__(self, home):
        super().__init__()
        self.home, (port,) = home, free_ports(1)
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port))

    def add_worker(self, **variables):
        """A variable that is None is left out."""
        flags = ["--no-nanny", "--nthreads", "1", "--memory-limit", "0"]
        flags += ["--local-directory", str(self.home)]
        return self._start("worker", self.address, *flags, **variables)

    def wait_for(self, workers):
        from distributed import Client

        with Client(self.address, timeout=120, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == workers)

    def _start(self, kind, *flags, **variables):
        given = {
            **os.environ,
            "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *filter(None, sys.path)]),
            "FOOTFALL_KEY": None,
            "XDG_CONFIG_HOME": str(self.home / "config"),
            **variables,
        }
        with (self.home / f"{kind}.log").open("a") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", f"distributed.cli.dask_{kind}", *flags, *_QUIET],
                cwd=self.home,
                env={name: value for name, value in given.items() if value is not None},
                stdout=log,
                stderr=log,
            )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
