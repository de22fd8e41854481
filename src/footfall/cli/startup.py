"""Quick starts and ends, by means that suit our own process and not a program that imports us."""

import atexit
import gc
import platform
import sys

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_UNUSED = ("sklearn", "pandas", "dask", "matplotlib")


def hurry() -> None:
    # Imports make a million objects and little garbage, and at the exit none needs finding.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if platform.machine() != "aarch64":  # where scikit-learn may fail to load after LightGBM
        sys.meta_path.insert(0, _BareLightGBM())


class _BareLightGBM:
    """Hides from LightGBM, while it loads, the optional libraries that would cost it a second."""

    def find_spec(self, name: str, *_: object) -> None:
        spec = getattr(sys.modules.get("lightgbm"), "__spec__", None)
        if name in _UNUSED and getattr(spec, "_initializing", False):
            raise ModuleNotFoundError(name=name)
