"""Web analytics for physical places: who came, who came together, and where they go next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from footfall.errors import InputError

if TYPE_CHECKING:
    from footfall import traffic
    from footfall.analysis.folder import Analysis
    from footfall.analysis.job import analyze, demo
    from footfall.groups.parties.find import find_parties
    from footfall.nextplace.evaluate import evaluate_next_place
    from footfall.nextplace.model import NextPlace
    from footfall.visits.activity import Activity
    from footfall.visits.find import find_visits
    from footfall.visits.inputs import read_table

# Imported on first use, so that `footfall --help` does not wait for Polars and Numba.
_HOMES = {
    "Activity": "visits.activity",
    "Analysis": "analysis.folder",
    "NextPlace": "nextplace.model",
    "analyze": "analysis.job",
    "demo": "analysis.job",
    "evaluate_next_place": "nextplace.evaluate",
    "find_parties": "groups.parties.find",
    "find_visits": "visits.find",
    "read_table": "visits.inputs",
}
_PACKAGES = ("simulate", "traffic")

__all__ = [
    "Activity",
    "Analysis",
    "InputError",
    "NextPlace",
    "analyze",
    "demo",
    "evaluate_next_place",
    "find_parties",
    "find_visits",
    "read_table",
    "traffic",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"footfall.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"footfall.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("footfall")
    raise AttributeError(f"module 'footfall' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
