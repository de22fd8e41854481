"""Running one process under a limit on time and memory, on Linux."""

import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_WATCH_EVERY = 0.02
_REFUSED = 2  # the exit status for an input that a command has no answer for


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float
    trouble: str  # empty if it finished


def run_capped(command, environment, most_seconds, most_gigabytes):
    with tempfile.TemporaryFile("w+") as errors:
        began, peak, trouble = time.perf_counter(), 0.0, ""
        process = subprocess.Popen(
            command, env=environment, stdout=subprocess.DEVNULL, stderr=errors, process_group=0
        )
        try:
            while not trouble and not _has_ended(process.pid):
                peak = max(peak, _peak_gigabytes(process.pid))
                if peak > most_gigabytes:
                    trouble = f"stopped at {most_gigabytes:g} GB"
                elif time.perf_counter() - began > most_seconds:
                    trouble = f"stopped at {most_seconds:g} s"
                time.sleep(_WATCH_EVERY)
        finally:
            seconds = time.perf_counter() - began
            os.killpg(process.pid, signal.SIGKILL)  # with any workers that it left
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode and not trouble:
            errors.seek(0)
            how = "refused" if process.returncode == _REFUSED else f"failed ({process.returncode})"
            trouble = f"{how}: {errors.read().strip().rpartition(os.linesep)[2]}"
    return Run(seconds, usage.ru_utime + usage.ru_stime, peak, trouble)


def _has_ended(pid):
    return os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None


def _peak_gigabytes(pid):
    """With what its children now hold alone. `wait4` would give our own peak, if that is larger."""
    children = []
    with suppress(OSError):
        children = [file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/children")]
    pids = "".join(children).split()
    own = sum(_gigabytes(child, "smaps_rollup", "Private_Dirty") for child in pids)
    return _gigabytes(pid, "status", "VmHWM") + own


def _gigabytes(pid, file, field):
    with suppress(OSError, TypeError):  # it has just ended
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/{file}").read_text())
        return int(found[1]) / 2**20
    return 0.0
