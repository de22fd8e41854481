"""The intent of one visitor's latest visit, by the code that judges a whole log."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

import polars as pl

from footfall.inputs import Inputs
from footfall.intent.evidence import PLAIN_QUERY, Evidence, Wishes, best_first
from footfall.intent.judge import Judge, reasons
from footfall.intent.offer import Offer
from footfall.intent.stock import judged_queries
from footfall.options import SearchOptions, VisitOptions
from footfall.tables import LOGS, MINUTE, SECOND
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.find import build_activity
from footfall.visits.rules import Rules


class Verdict(NamedTuple):
    probability: float
    category: str | None
    reason: str
    shops: list[str]
    start: int | None  # of the visit, in microseconds; None if the visitor has yet to be seen in it
    searched: bool


class LiveIntent:
    """For one thread at a time, since the matcher remembers its answers."""

    def __init__(
        self,
        judge: Judge,
        venue: Venue,
        matching: SearchOptions,
        calendar: Calendar,
        rules: Rules,
        days: pl.Series,
    ) -> None:
        self._judge, self._matching, self._calendar = judge, matching, calendar
        self._gap = round(rules.visit_gap * SECOND)
        self.offer = Offer(venue, matching, days)
        self.offer.met_in_private(pl.Series(["a trial"]))  # so that every copy shares its matcher
        hour, minute = divmod(calendar.day_start // MINUTE, 60)
        self._options = VisitOptions(
            checkins=rules.checkins,
            visit_gap=rules.visit_gap,
            min_stay=rules.min_stay,
            stop_radius=rules.stop_radius,
            staff_hours=0,  # one visit cannot tell
            day_start=f"{hour}:{minute:02}" if calendar.day_start else None,
        )

    def verdict(
        self, logs: Mapping[str, pl.DataFrame], typed: Sequence[tuple[int, str]]
    ) -> Verdict | None:
        """Of the last visit in one visitor's logs and searches (time and query), in microseconds.

        A search that follows their last visit counts as the start of the next.
        """
        inputs = Inputs({}, self.offer.venue, self._calendar.clock)
        made = pl.DataFrame(typed, {"time": pl.Int64, "query": pl.String}, orient="row")
        for name, rows in {**logs, "searches": made}.items():
            if rows.height:
                inputs.add(name, rows.with_columns(visitor=pl.lit("visitor")))
        verdict, searches = None, inputs.rows("searches")
        if any(name in inputs.tables and inputs.tables[name].rows.height for name in LOGS):
            activity = build_activity(inputs, self._options)
            if activity.counted_visits.height:
                offer = copy(self.offer)
                offer.venue = activity.venue  # which may have gained places
                evidence = Evidence(Wishes(inputs, activity, self._matching, offer), activity)
                evidence.visits = evidence.visits.tail(1)
                verdict = Verdict(*self._judge.verdicts(evidence).select(Verdict._fields).row(-1))
                is_later = pl.col("time") > activity.counted_visits["end"][-1]
                searches = evidence.searches.filter(is_later, pl.col("visit").is_null())
        return verdict if searches is None or searches.is_empty() else self._on_the_way(searches)

    def _on_the_way(self, searches: pl.DataFrame) -> Verdict:
        """With no movement to go by, as a log with no labels is judged: by the best search."""
        latest = searches.filter(pl.col("time") >= pl.col("time").max() - self._gap)
        latest = latest.select("time", PLAIN_QUERY).sort("time", "query")
        best = best_first(judged_queries(latest["query"], self.offer)).head(1)
        wants = best.select(
            "category",
            "tenant",
            origin=pl.lit(None, pl.Int64),
            day=pl.Series(self._calendar.day_numbers(latest["time"].tail(1))),
        )
        nowhere = best.select(category=pl.lit(None, pl.String), seconds=0.0)
        return Verdict(
            round(best["wanted"].item(), 4),
            best["category"].item(),
            reasons(best.with_columns(followed=False), nowhere).item(),
            self.offer.nearest_shops(wants).item().to_list(),
            start=None,
            searched=True,
        )
