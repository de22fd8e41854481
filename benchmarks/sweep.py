"""Every command on every shape of input, start-up included, beside its floor.

The floor is Python importing Polars, and reading and sorting the tables that the command reads.
A cold run must compile its kernels and index the search categories. That costs the same at any
size, so it has only the small input.
"""

import argparse
import os
import shutil
import sys
import tempfile
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from _capped import run_capped
from _cases import CASES
from _shapes import MALLS, SHAPES, folder_of, read
from _shared import DATA

import footfall

_FLOOR = """
import sys, polars as pl
for path in sys.argv[1:]:
    table = pl.read_csv(path) if path.endswith(".csv") else pl.read_parquet(path)
    table.sort("visitor", "time")
"""
# An installed package has its bytecode, whatever this machine's settings are.
_BYTECODE = DATA / "bytecode"
_ENVIRONMENT = os.environ | {
    "FOOTFALL_KEY": "benchmark",
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPYCACHEPREFIX": str(_BYTECODE),
}


def _last_compiled():
    files = [*Path(footfall.__file__).parent.rglob("*.nbi"), *_BYTECODE.rglob("*.pyc")]
    return max((file.stat().st_mtime_ns for file in files), default=0)


class Sweep:
    """The cases of one shape."""

    def __init__(self, shape, scratch, chosen):
        self._shape, self._scratch, self._chosen = shape, scratch, chosen
        self._folder = folder_of(shape)
        files = [*self._folder.glob("*.*"), *self._folder.glob("apart/*")]
        self._files = {path.stem: path for path in files}
        visitors = read(self._files["presence"])["visitor"]
        self._values = MALLS.get(shape, {}) | {"folder": self._folder, "visitor": visitors[-1]}
        self.warm, self.floor = cache(self._warm), cache(self._floor)

    def _python(self, *arguments, **variables):
        command, limits = [sys.executable, *map(str, arguments)], self._chosen
        return run_capped(command, _ENVIRONMENT | variables, limits.seconds, limits.gigabytes)

    def _paths(self, tables):
        """Those in the folder itself, unless a table is read alone."""
        paths = [self._files[name] for name in tables.split()]
        return [path for path in paths if len(paths) == 1 or path.parent == self._folder]

    def _floor(self, tables):
        return min(self._python("-c", _FLOOR, *self._paths(tables)) for _ in range(2))

    def _run(self, name, **variables):
        case = CASES[name]
        if case.after and self.warm(case.after).trouble:
            return self.warm(case.after)._replace(trouble=f"needs {case.after}")
        out, made = self._scratch / name, self._scratch / str(case.after)
        shutil.rmtree(out, ignore_errors=True)
        if "{copy}" in case.line:
            shutil.copytree(made, out)
        values = self._files | self._values | {"out": out, "copy": out, "made": made}
        words = [word.format(**values) for word in case.line.split()]
        return self._python("-m", "footfall", *words, **variables)

    def _warm(self, name):
        """Run again if anything had to be compiled."""
        if after := CASES[name].after:
            self.warm(after)
        before, run = _last_compiled(), self._run(name)
        return run if _last_compiled() == before else self._run(name)

    def cold(self, name):
        empty = tempfile.mkdtemp(dir=self._scratch)
        return self._run(name, NUMBA_CACHE_DIR=empty, FOOTFALL_CACHE=empty)

    def rows(self, tables):
        return sum(read(path).height for path in self._paths(tables))


def _print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def _print_head(title, *names):
    print(f"\n### {title}\n")
    _print_row(*names)
    _print_row(*["---"] * len(names))


def _measure(sweep, name, with_cold):
    """Print a case's row, and give its cells in the summary."""
    reads = CASES[name].reads
    run, floor = sweep.warm(name), sweep.floor(reads).seconds
    took, memory = run.trouble or f"{run.seconds:.1f} s", f"{run.gigabytes:.1f} GB"
    ratio = "" if run.trouble else f"{run.seconds / floor:.1f}"
    rows = f"{sweep.rows(reads):,}" if reads else ""
    cold = [each.trouble or f"{each.seconds:.0f} s" for each in map(sweep.cold, [name] * with_cold)]
    times = took, f"{run.cpu_seconds:.1f} s", f"{floor:.2f} s"
    _print_row(f"`{name}`", rows, *times, ratio, memory, *cold)
    return [f"{took.partition(':')[0]}, {memory}", *cold]


def _options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=["*"], help="such as analyze or 'next *'")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="repeatable")
    parser.add_argument("--cold", action="store_true", help="also as the first run ever")
    parser.add_argument("--seconds", type=float, default=180, help="the limit for one run")
    parser.add_argument("--gigabytes", type=float, default=6, help="likewise")
    return parser.parse_args()


def main():
    chosen, summary = _options(), {}
    wanted = [name for name in CASES if any(fnmatch(name, each) for each in chosen.commands)]
    for shape in chosen.shape or SHAPES:
        if names := [name for name in wanted if shape in CASES[name].shapes]:
            cold = ["Cold"] * (chosen.cold and shape == "small")
            _print_head(shape, "Command", "Rows", "Warm", "CPU", "Floor", "Ratio", "Peak", *cold)
            with tempfile.TemporaryDirectory() as scratch:
                sweep = Sweep(shape, Path(scratch), chosen)
                for name in names:
                    cells = _measure(sweep, name, bool(cold))
                    for column, cell in zip([shape, *cold], cells, strict=True):
                        summary.setdefault(column, {})[name] = cell
    _print_head("Summary", "Command", *summary)
    for name in wanted:
        _print_row(f"`{name}`", *(cells.get(name, "") for cells in summary.values()))


if __name__ == "__main__":
    main()
