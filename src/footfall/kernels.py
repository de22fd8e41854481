"""What all compiled kernels share: compiler settings, array types and threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, cast

import numba
import numpy as np
import polars as pl
from numba.extending import register_jitable
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Result = TypeVar("_Result")
_WORTH_THREADS = 2_000


def kernel(function: _Function) -> _Function:
    """Compile on first use and cache on disk. The GIL is released, so threads run it at once."""
    options: dict[str, Any] = {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(**options)(function))


def inner(function: _Function) -> _Function:
    """A kernel's helper that makes no arrays, and so need not count references to those it gets.

    Threads would otherwise fight over those counts, at many times the cost of the work. Called
    from Python it stays Python, which saves compiling a wrapper, and a copy for each constant.
    """
    return register_jitable(_nrt=False, forceinline=True, no_cfunc_wrapper=True)(function)


def in_threads(
    work: Callable[[int, int], _Result], count: int, longest: int | None = None
) -> list[_Result]:
    """Call `work(low, high)` on consecutive slices of range(count), on all cores."""
    threads = pl.thread_pool_size()
    slices = 1 if count < _WORTH_THREADS else 4 * threads
    if longest is not None:
        slices = max(slices, -(-count // longest))
    if slices == 1:
        return [work(0, count)]
    edges = np.linspace(0, count, slices + 1).astype(int).tolist()
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, edges[:-1], edges[1:]))


def joined(parts: Sequence[Sequence[NDArray[Any]]]) -> list[NDArray[Any]]:
    """Concatenate the columns that the slices of `in_threads` gave."""
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def ints(column: pl.Series) -> NDArray[np.int64]:
    """Codes or microseconds as a read-only array of the type kernels expect. Null is -1."""
    values = column if column.dtype == pl.Int64 else column.to_physical().cast(pl.Int64)
    return frozen((values.fill_null(-1) if values.has_nulls() else values).to_numpy())


def frozen(array: Any) -> NDArray[Any]:
    """A read-only array. A column is one without a copy, and all such share one compiled kernel."""
    values = array.to_physical().to_numpy() if isinstance(array, pl.Series) else array
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


def ranges(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """All of range(first[k], stop[k]) for each k in turn: each value's k, and the values.

    >>> [part.tolist() for part in ranges(np.array([5, 0]), np.array([7, 1]))]
    [[0, 0, 1], [5, 6, 0]]
    """
    sizes = stop - first
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (stop - sizes.cumsum())[owner]


def run_edges(keys: NDArray[Any]) -> NDArray[np.int64]:
    """Where each run of equal keys begins, and where the last one ends.

    >>> run_edges(np.array([4, 4, 7])).tolist()
    [0, 2, 3]
    """
    if len(keys) == 0:
        return np.zeros(1, np.int64)
    return np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])
