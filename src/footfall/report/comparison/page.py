"""The comparison as one HTML file, in the form of a venue's report."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from footfall.report.blocks import Section
from footfall.report.comparison import charts, headline, standings
from footfall.report.comparison.venues import Venues
from footfall.report.page import drawn
from footfall.tables import MIN_VISITORS
from footfall.visits.returns import RETURN_DAYS
from footfall.wording import counted

_SECTIONS = {
    "All venues": standings.standings,
    "Week by week": charts.weeks,
    "Hours of the day": charts.hours,
    "Category mix": charts.categories,
    "Coverage": standings.coverage,
}
_TERMS = {
    "Visit, visitor": "As in each venue's own report, without staff and passers-by. Someone who "
    "went to two venues counts at both: visitors are never matched between venues.",
    "Devices and people": "Sensors hear a different share of people at each venue. Only people a "
    "day, calibrated by a door counter, is free of that. Tracks and accounts are other units.",
    "Open day": "A local day with at least one visit. A first or last day that the log covers only "
    "in part is left out.",
    "Typical visit": "The median time from start to end, where it was measured.",
    "Returning": f"The share of a day's visitors who were inside within the {RETURN_DAYS} days "
    f"before: a lower bound, and unknown in a log's first {RETURN_DAYS} days.",
    "Capture rate": "Visits over visits and passes, where a sensor outside hears the street.",
    "In company": "The share of visits made in a party: a lower bound.",
    "Privacy": f"This page holds no visitor's id and no figure for fewer than {MIN_VISITORS} "
    "visitors. It names no place within a venue, and no category of sensitive places alone.",
}


def render(tables: Mapping[str, pl.DataFrame], manifest: Mapping[str, Any]) -> str:
    venues = Venues(tables, manifest)
    return drawn(
        [Section(title, list(make(venues))) for title, make in _SECTIONS.items()],
        name=f"{counted(venues.all.height, 'venue')} compared",
        period=headline.period(venues),
        is_simulated=venues.all["simulated"].any(),
        tiles=list(headline.tiles(venues)),
        findings=list(headline.findings(venues)),
        warnings=list(headline.warnings(venues)),
        terms=list(_TERMS.items()),
        version=manifest["footfall_version"],
    )
