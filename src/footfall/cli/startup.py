"""Quick starts and ends, by means that suit our own process and not a program that imports us."""

import atexit
import gc
import os
import platform
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
# Modules that import these if they can, for features that we do not use.
_UNUSED: dict[str, tuple[str, ...]] = {"numba.np.arraymath": ("scipy.linalg",)}
if platform.machine() != "aarch64":  # where scikit-learn may fail to load after LightGBM
    _UNUSED["lightgbm"] = ("sklearn", "pandas", "dask", "matplotlib")


def hurry() -> None:
    # Imports make a million objects and little garbage, and at the exit none needs finding.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    # Idle BLAS threads spin for 2 to this power of cycles. By default they take our threads' cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    sys.meta_path.insert(0, _WithoutUnused())


class _WithoutUnused:
    """Hides a library only while the module that has no need of it is loading."""

    def find_spec(self, name: str, *_: object) -> None:
        for importer, unused in _UNUSED.items():
            if name in unused and importer in sys.modules and _is_loading(importer):
                raise ModuleNotFoundError(name=name)


def _is_loading(module: str) -> bool:
    return getattr(sys.modules[module].__spec__, "_initializing", False)
