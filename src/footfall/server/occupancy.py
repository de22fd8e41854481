"""The live figures. Each is of five visitors or more, and none is of a sensitive place."""

import time

import polars as pl

from footfall.intent.stock import LACKING, OFFERED, judged_queries
from footfall.report.privacy import ENOUGH, hidden_share, public_queries, shortened
from footfall.server import answers
from footfall.server.recent import STEP, WINDOW, Recent
from footfall.server.served import Served
from footfall.store.database import Database
from footfall.tables import MIN_VISITORS, MINUTE, SECOND

_LINGER = 1 / 6  # of the visit gap: how long after its last sign a device is taken to be there
_FIX_FIRST = 2 * MINUTE  # a position is finer than an access point, even when this much older
_MOST_PLACES = 2_000
_MOST_LISTED = 20
_QUERIES_A_TURN = 200  # new ones, which take milliseconds each
_TOO_HIDDEN = 0.3
_COUNT = pl.col("visitor").n_unique().alias("visitors")


class Watch:
    """For the slow thread alone."""

    def __init__(self, served: Served) -> None:
        self.served, self._recent = served, Recent(served)
        self._judged: pl.DataFrame | None = None
        self._latest: tuple[float, answers.Occupancy] | None = None

    def occupancy(self, asked_at: float, database: Database) -> answers.Occupancy:
        """Requests that waited together share one answer, made after each of them came."""
        if self._latest is None or self._latest[0] <= asked_at:
            self._latest = time.perf_counter(), self._made(database)
        return self._latest[1]

    def _made(self, database: Database) -> answers.Occupancy:
        self._recent.catch_up(database)
        served, (now, is_replay) = self.served, self._recent.now()
        seen = self._recent.sightings.filter(pl.col("start") <= now)
        inside = _inside(seen, now, served.gap)
        labelled = inside.drop("floor").join(served.labels, on="place", how="left")
        labelled = labelled.with_columns(pl.coalesce("label", shortened(pl.col("place"))))
        places = _counted(labelled, "place", "label", "category", "floor", "x", "y")
        places = places.head(_MOST_PLACES)
        shown = places["visitors"].sum() / inside.height if inside.height else 1
        step, arrivals = _arrivals(seen, now, served.gap)
        return answers.Occupancy(
            time=served.times.written(now // SECOND * SECOND),
            replay=is_replay,
            analysis=served.edition,
            visitors=_or_hidden(inside.height),
            places=[answers.PlaceCount(*row) for row in places.rows()],
            # Not exact, or it would give the number of the few who are hidden.
            hidden_share=round(1 - float(shown), 1),
            floors=_listed(inside.select("visitor", shortened(pl.col("floor"))), "floor"),
            categories=_listed(labelled, "category"),
            arrival_minutes=step // MINUTE,
            arrivals=[
                answers.Arrivals(served.times.written(start), _or_hidden(visitors))
                for start, visitors in arrivals.rows()
            ],
            searches=self._searches(now),
        )

    def _searches(self, now: int) -> answers.Searches:
        made = self._recent.searches.filter(pl.col("time").is_between(now - WINDOW, now))
        if (searchers := made["visitor"].n_unique()) < MIN_VISITORS:
            return answers.Searches(_or_hidden(searchers), [], [], [])
        judged = self._judge(made.group_by("query").agg(_COUNT))
        made = made.join(judged, on="query")
        queries = public_queries(
            made.group_by("query").agg(_COUNT).join(judged, on="query"), self.served.venue.places
        )
        public = made.filter(pl.col("query").is_in(queries["query"].implode()))
        return answers.Searches(
            searchers,
            categories=_listed(made.filter(outcome=OFFERED), "category"),
            lacking=_listed(made.filter(outcome=LACKING), "topic"),
            queries=_listed(public, "query"),
        )

    def _judge(self, queries: pl.DataFrame) -> pl.DataFrame:
        """The commonest first. In a flood of new queries, the rest wait for a later request."""
        parts = []
        if self._judged is not None:
            parts.append(self._judged.join(queries, on="query", how="semi"))
            queries = queries.join(self._judged, on="query", how="anti")
        if queries.height:
            new = queries.sort("visitors", "query", descending=True).head(_QUERIES_A_TURN)
            parts.append(judged_queries(new["query"], self.served.offer))
        self._judged = pl.concat(parts)
        return self._judged


def _or_hidden(visitors: int) -> int | None:
    return None if 0 < visitors < MIN_VISITORS else visitors


def _counted(rows: pl.DataFrame, key: str, *others: str) -> pl.DataFrame:
    counts = rows.drop_nulls(key).group_by(key, *others).agg(_COUNT).filter(ENOUGH)
    return counts.sort("visitors", key, descending=[True, False])


def _listed(rows: pl.DataFrame, key: str) -> list[answers.Count]:
    counts = _counted(rows, key).head(_MOST_LISTED).with_columns(shortened(pl.col(key)))
    return [answers.Count(*row) for row in counts.rows()]


def _inside(seen: pl.DataFrame, now: int, gap: int) -> pl.DataFrame:
    """Each visitor's latest sighting, if it still holds and is inside."""
    holds_for = pl.when("is_open").then(gap).otherwise(round(_LINGER * gap))
    latest = (
        seen.with_columns(last=pl.col("end").clip(None, now) + pl.col("is_fix") * _FIX_FIRST)
        .sort("last", ~pl.col("outside"), "depth", "start")
        .unique("visitor", keep="last")
    )
    return latest.filter(~pl.col("outside"), pl.col("end") + holds_for >= now)


def _arrivals(seen: pl.DataFrame, now: int, gap: int) -> tuple[int, pl.DataFrame]:
    """Visits begun in each step of the last hour; in longer steps, if those would hide much."""
    silence = pl.col("start") - pl.col("end").cum_max().shift().over("visitor")
    begun = seen.filter(~pl.col("outside")).sort("start").filter((silence > gap).fill_null(True))
    for step in (STEP, 3 * STEP, 6 * STEP):
        last = now // step * step
        steps = pl.select(start=pl.int_range(last - WINDOW + step, last + 1, step, dtype=pl.Int64))
        counts = begun.group_by(pl.col("start") // step * step).agg(_COUNT)
        counts = steps.join(counts, on="start", how="left", maintain_order="left").fill_null(0)
        if hidden_share(counts, counts.filter(ENOUGH), "visitors") <= _TOO_HIDDEN:
            break
    return step, counts
