"""Splits by time, so that no model learns from the future."""

import numpy as np

from footfall.kernels import Ints


def last_fifth_begins(times: Ints) -> int:
    """The time from which on a fifth of the rows lie.

    >>> last_fifth_begins(np.arange(10))
    8
    """
    position = min(len(times) * 4 // 5, len(times) - 1)
    return int(np.partition(times, position)[position])
