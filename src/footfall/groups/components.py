"""Connected components."""

import numpy as np

from footfall.kernels import Floats, Ints, inner, kernel


@kernel
def components(first: Ints, second: Ints, strength: Floats, count: int) -> tuple[Ints, Floats]:
    """Each node's lowest fellow, and the strength of the last link that enlarged its component."""
    root, latest = np.arange(count), np.ones(count)
    for link in range(len(first)):
        a, b = _root_of(root, first[link]), _root_of(root, second[link])
        if a != b:
            root[max(a, b)], latest[min(a, b)] = min(a, b), strength[link]
    for node in range(count):
        root[node] = root[root[node]]
        latest[node] = latest[root[node]]
    return root, latest


@inner
def _root_of(root: Ints, node: int) -> int:
    while root[node] != node:
        root[node] = root[root[node]]
        node = root[node]
    return node
