"""Tasks that go wrong. Workers import this module."""

import os
import signal
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from footfall import InputError
from footfall.analysis import traces
from footfall.analysis.tracing import trace_part
from footfall.io.paths import put


@dataclass
class Tracing:
    """Stands in for `trace_part`. It notes who did each part, and misbehaves at the third."""

    notes: Path
    third: str
    __name__ = "trace_part"

    def __call__(self, share, terms, stem, cached):
        with (self.notes / "parts").open("a") as file:
            file.write(f"{stem.name} {os.getpid()}\n")
        if stem.name == "0002" and self.third:
            getattr(self, self.third)(stem)
        trace_part(share, terms, stem, cached)

    def parts(self):
        return [line.split() for line in (self.notes / "parts").read_text().splitlines()]

    def holder(self):
        """The process that has stalled, if one has."""
        with suppress(FileNotFoundError):
            return int((self.notes / "stalled").read_text() or 0)

    def stall(self, stem):
        """Once, halfway through writing a file."""
        if self.holder() is None:
            with put(traces.beside(stem, "runs.parquet")) as file:
                file.write(b"half written")
                file.flush()
                (self.notes / "stalled").write_text(str(os.getpid()))
                time.sleep(600)

    def die(self, stem):
        os.kill(os.getpid(), signal.SIGKILL)

    def refuse(self, stem):
        raise InputError("This part will not do.")
