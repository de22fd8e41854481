"""Web analytics for physical places: who came, who came together, and where they go next."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from footfall.errors import InputError

if TYPE_CHECKING:
    from footfall import traffic
    from footfall.analysis.chain.comparing import Comparison, compare
    from footfall.analysis.chain.running import analyze_venues
    from footfall.analysis.folder import Analysis
    from footfall.analysis.job import analyze, demo
    from footfall.analysis.updating import update
    from footfall.groups.mining import Groups, find_groups, mine_groups
    from footfall.groups.parties.find import find_parties
    from footfall.groups.recurring import find_calendar_groups
    from footfall.groups.sweep import sweep_groups
    from footfall.importing.inspection import inspect
    from footfall.importing.writing import import_tables
    from footfall.inputs import read_table
    from footfall.intent.evaluate import evaluate_intent
    from footfall.intent.model import Intent
    from footfall.intent.profiles import find_profiles
    from footfall.nextplace.evaluate import evaluate_next_place
    from footfall.nextplace.model import NextPlace
    from footfall.privacy.exporting import export_visitor
    from footfall.privacy.forgetting import forget
    from footfall.ranking.evaluate import evaluate_ranking
    from footfall.ranking.model import Ranking
    from footfall.recommend.evaluate import evaluate_recommendations
    from footfall.recommend.model import Recommender
    from footfall.semantics.categorize import categorize, link_categories
    from footfall.server.replay import replay
    from footfall.server.run import serve
    from footfall.tracks.cleaning import clean_tracks
    from footfall.visits.activity import Activity
    from footfall.visits.find import find_visits

# Imported on first use, so that `footfall --help` does not wait for Polars and Numba.
_HOMES = {
    "Activity": "visits.activity",
    "Analysis": "analysis.folder",
    "NextPlace": "nextplace.model",
    "analyze": "analysis.job",
    "analyze_venues": "analysis.chain.running",
    "compare": "analysis.chain.comparing",
    "Comparison": "analysis.chain.comparing",
    "demo": "analysis.job",
    "update": "analysis.updating",
    "evaluate_next_place": "nextplace.evaluate",
    "find_parties": "groups.parties.find",
    "find_visits": "visits.find",
    "Groups": "groups.mining",
    "find_groups": "groups.mining",
    "mine_groups": "groups.mining",
    "sweep_groups": "groups.sweep",
    "find_calendar_groups": "groups.recurring",
    "clean_tracks": "tracks.cleaning",
    "Intent": "intent.model",
    "evaluate_intent": "intent.evaluate",
    "find_profiles": "intent.profiles",
    "categorize": "semantics.categorize",
    "link_categories": "semantics.categorize",
    "read_table": "inputs",
    "import_tables": "importing.writing",
    "inspect": "importing.inspection",
    "forget": "privacy.forgetting",
    "export_visitor": "privacy.exporting",
    "serve": "server.run",
    "replay": "server.replay",
    "Recommender": "recommend.model",
    "evaluate_recommendations": "recommend.evaluate",
    "Ranking": "ranking.model",
    "evaluate_ranking": "ranking.evaluate",
}
_PACKAGES = ("simulate", "traffic")

__all__ = [
    "Activity",
    "Analysis",
    "Comparison",
    "Groups",
    "InputError",
    "Intent",
    "NextPlace",
    "Ranking",
    "Recommender",
    "analyze",
    "analyze_venues",
    "categorize",
    "clean_tracks",
    "compare",
    "demo",
    "evaluate_intent",
    "evaluate_next_place",
    "evaluate_ranking",
    "evaluate_recommendations",
    "export_visitor",
    "find_calendar_groups",
    "find_groups",
    "find_parties",
    "find_profiles",
    "find_visits",
    "forget",
    "import_tables",
    "inspect",
    "link_categories",
    "mine_groups",
    "read_table",
    "replay",
    "serve",
    "sweep_groups",
    "traffic",
    "update",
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
