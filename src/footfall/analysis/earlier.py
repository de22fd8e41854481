"""What an update takes over from the analysis that it replaces."""

from dataclasses import dataclass

import polars as pl

from footfall.analysis.folder import Analysis
from footfall.analysis.parting import Parting, Reuse
from footfall.analysis.results import Results
from footfall.analysis.stock import Stock
from footfall.groups.parties.find import Settled
from footfall.groups.parties.periods import MARGIN
from footfall.io.damage import is_sound
from footfall.io.ids import positions_among
from footfall.kernels import ints
from footfall.store.history import History
from footfall.tables import ALWAYS, SECOND
from footfall.visits.attendance import VISITOR, Attendance

_OF_MODELS = (
    *("intent_accuracy", "contexts", "recommendation_accuracy"),
    *("ranking_accuracy", "next_place_accuracy"),
)
_FACTS_OF_MODELS = ("recommendations", "trained_until", "trained_on_share")
_CROWD_ROWS = 300_000  # before the new ones, against which company is told from chance


@dataclass(frozen=True)
class Stretch:
    """Parties are found again from `parties`, for which rows are traced again from `rows`."""

    parties: int
    rows: int


def can_be_taken_over(analysis: Analysis) -> bool:
    """All of it can be worked out again, so one damaged file need not stop an update."""
    tables = [f"{name}.parquet" for name in ("parties", *_OF_MODELS) if name in analysis.tables]
    return all(is_sound(analysis.folder / name) for name in [*tables, *_model_files(analysis)])


def _model_files(analysis: Analysis) -> list[str]:
    return [name for name in analysis.manifest["files"] if name.startswith("models/")]


class Earlier:
    """An analysis to whose history rows have only been added, under the same options."""

    def __init__(self, analysis: Analysis, stock: Stock) -> None:
        self.analysis, self._first_new_row = analysis, stock.change.first_new_row

    def stretch(self, parting: Parting) -> Stretch | None:
        """None if it would take in the whole log."""
        if self._first_new_row is None:
            return Stretch(ALWAYS, ALWAYS)
        first, last = parting.roster.span
        crowd = int((last - first) * min(1, _CROWD_ROWS / parting.roster.all_rows.sum()))
        parties = self._first_new_row - round(parting.terms.rules.visit_gap * SECOND) - MARGIN
        rows = parties - max(MARGIN, crowd)
        return Stretch(parties, rows) if rows > first else None

    def reuse(self, stretch: Stretch) -> Reuse:
        folder = self.analysis.folder
        return Reuse(folder, History.open(folder, self.analysis.manifest), stretch.rows)

    def settled(self, stretch: Stretch, activity: Attendance) -> Settled:
        """Visits are numbered afresh, so members are found by who they are and when they came."""
        members = self.analysis["parties"].select("party", "visitor", "start", "confidence")
        codes = positions_among(members["visitor"].unique(), activity.visitor_ids).drop_nulls()
        visits = activity.visits_with("visitor", ints(codes), "visitor", "start", "visit", "kind")
        visits = visits.filter(kind=VISITOR).with_columns(micros="start")
        members = members.join(activity.decoded(visits), on=["visitor", "start"])
        members = members.select("party", "visit", "confidence", start=pl.col("micros"))
        return Settled(members, stretch.parties, stretch.rows)

    def models(self) -> Results:
        """With the tables that describe them."""
        analysis, manifest = self.analysis, self.analysis.manifest
        return Results(
            {name: analysis[name] for name in _OF_MODELS if name in analysis.tables},
            {name: manifest.get(name) for name in _FACTS_OF_MODELS},
            linked={name: analysis.folder / name for name in _model_files(analysis)},
        )
