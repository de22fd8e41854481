"""One venue's figures over some days, with none for fewer than five visitors."""

from datetime import timedelta
from typing import Any

import polars as pl

from footfall.analysis.chain.period import Days
from footfall.analysis.folder import Analysis
from footfall.report.headline import shown_weeks
from footfall.report.privacy import ENOUGH, shortened
from footfall.tables import MIN_VISITORS
from footfall.traffic.coverage import SILENT
from footfall.traffic.shared import ratio
from footfall.traffic.weeks import MATTERS_TO_THE_VENUE
from footfall.visits.attendance import PASSER_BY, VISITOR
from footfall.visits.rules import Rules, unit_of

_WHOLE, _REAL = pl.Int64(), pl.Float64()
_COUNTED = {"visits": _WHOLE, "visitors": _WHOLE}
COLUMNS: dict[str, dict[str, Any]] = {  # after `venue`
    "venues": {"unit": pl.String, "first_day": pl.Date, "last_day": pl.Date, "open_days": _WHOLE}
    | _COUNTED
    | dict.fromkeys(("visits_per_day", "visitors_per_day", "people_per_day"), _REAL)
    | dict.fromkeys(("dwell_median", "return_rate", "capture_rate", "company_share"), _REAL)
    | {"visit_gap": _REAL, "timezone": pl.String, "simulated": pl.Boolean},
    "weeks": {"week": pl.Date, **_COUNTED, "week_change": _REAL, "week_withheld": pl.String},
    "hours": {"hour": _WHOLE, **_COUNTED, "share": _REAL},
    "categories": {"category": pl.String, **_COUNTED, "share": _REAL},
    "coverage_flags": {"flag": pl.String, "first_day": pl.Date, "last_day": pl.Date}
    | {"change": _REAL},
}
_COUNTS = {"visits": pl.col("visit").n_unique(), "visitors": pl.col("visitor").n_unique()}


def figures_of(analysis: Analysis, days: Days, logged: Days) -> dict[str, pl.DataFrame] | None:
    """The venue's rows of each table, or None if it had too few visitors on these days."""
    came = (
        analysis.scan("visits")
        .filter(pl.col("day").is_between(*days))
        .select("kind", "visitor", "visit", "day", "dwell", "returning", pl.col("start").dt.hour())
        .collect()
    )
    visits = came.filter(kind=VISITOR).rename({"start": "hour"})
    if visits["visitor"].n_unique() < MIN_VISITORS:
        return None
    share = {"share": pl.col("visits") / visits.height}
    tables = {
        "venues": _row(analysis, days, visits, came.filter(kind=PASSER_BY)),
        "weeks": _weeks(analysis, days, logged),
        "hours": visits.group_by("hour").agg(**_COUNTS).filter(ENOUGH).with_columns(**share),
        "categories": _categories(analysis, visits).filter(ENOUGH).with_columns(**share),
        "coverage_flags": analysis["coverage_flags"].filter(
            pl.col("first_day") <= days.last,
            pl.col("last_day") >= days.first,
            (pl.col("flag") != SILENT) | (pl.col("share") >= MATTERS_TO_THE_VENUE),
        ),
    }
    return {
        name: tables[name].select(*columns).cast(pl.Schema(columns)).unique().sort(*columns)
        for name, columns in COLUMNS.items()
    }


def _row(
    analysis: Analysis, days: Days, visits: pl.DataFrame, passes: pl.DataFrame
) -> pl.DataFrame:
    """As the venue's own `summary`, but for these days."""
    manifest, rules = analysis.manifest, Rules(**analysis.manifest["rules"])
    daily = analysis["daily"].filter(pl.col("day").is_between(*days))
    open_days = daily.filter(pl.col("visits") > 0)
    heard = daily.drop_nulls("capture_rate")
    passes = passes.join(heard, on="day", how="semi")
    members = analysis.scan("parties").select("visit").collect()
    in_company = visits.join(members, on="visit", how="semi")
    returning, captured = pl.col("returning").sum(), pl.col("visits").sum()
    row = {
        "unit": unit_of(manifest),
        "first_day": days.first,
        "last_day": days.last,
        "open_days": open_days.height,
        **visits.select(**_COUNTS).row(0, named=True),
        "visits_per_day": visits.height / open_days.height,
        "visitors_per_day": open_days["visitors"].mean(),
        "people_per_day": None if open_days["people"].has_nulls() else open_days["people"].mean(),
        "dwell_median": _if_enough(visits.drop_nulls("dwell"), visits["dwell"].median()),
        "return_rate": _if_enough(
            visits.drop_nulls("returning"),
            daily.select(ratio(returning, returning + pl.col("new").sum())).item(),
        ),
        "capture_rate": _if_enough(
            passes, heard.select(ratio(captured, captured + pl.col("passes").sum())).item()
        ),
        "company_share": _if_enough(in_company, in_company.height / visits.height),
        "visit_gap": rules.visit_gap,
        "timezone": manifest["timezone"],
        "simulated": manifest["options"]["simulated"],
    }
    return pl.DataFrame([row], COLUMNS["venues"])


def _if_enough(visits: pl.DataFrame, figure: Any) -> Any:
    return figure if visits["visitor"].n_unique() >= MIN_VISITORS else None


def _weeks(analysis: Analysis, days: Days, logged: Days) -> pl.DataFrame:
    """At the log's own ends, the analysis knows better which weeks are complete."""
    return shown_weeks(analysis["weekly"]).filter(
        (pl.col("week") >= days.first) | (days.first == logged.first),
        (pl.col("week") + timedelta(6) <= days.last) | (days.last == logged.last),
    )


def _categories(analysis: Analysis, visits: pl.DataFrame) -> pl.DataFrame:
    """One whose places are all sensitive would give them away."""
    places = analysis["places"].drop_nulls("category")
    places = places.filter(~pl.col("sensitive").all().over("category"))
    places = places.select("place", shortened(pl.col("category")))
    seen = analysis.scan("stays").select("visit", "place").join(places.lazy(), on="place")
    pairs = seen.select("visit", "category").unique().collect(engine="streaming")
    pairs = pairs.join(visits.select("visit", "visitor"), on="visit")
    return pairs.group_by("category").agg(**_COUNTS)
