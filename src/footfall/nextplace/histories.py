"""The past that each prediction may see."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from footfall import progress
from footfall.inputs import gather_sources, read_inputs
from footfall.io.folder import LOG, read_settings
from footfall.io.ids import codes_among
from footfall.io.sheet import Source
from footfall.kernels import Ints, ints, ranges
from footfall.nextplace.baselines import Queries
from footfall.nextplace.steps import Steps, as_steps
from footfall.options import ReadOptions
from footfall.tables import LOGS, REQUESTS
from footfall.venue.venue import Venue
from footfall.visits.calendar import Calendar
from footfall.visits.find import runs_and_stays
from footfall.visits.observe import observe
from footfall.visits.routes import find_routes
from footfall.visits.rules import Rules

_MOST_ROWS = 10_000  # of one visitor, the latest
_BATCH_ROWS = 5_000_000


class Histories:
    """Each request's rows become stays on their own, so no later row can reshape them."""

    def __init__(
        self,
        log: Source,
        requests: Source | None,
        venue: Venue,
        rules: Rules,
        zone: str | None,
        options: Mapping[str, Any],
    ) -> None:
        chosen = ReadOptions.of(options, read_settings(log))
        chosen = replace(chosen, timezone=chosen.timezone or zone)
        sources = gather_sources(log, {REQUESTS.name: requests}, wanted=(LOG, *LOGS))
        inputs = read_inputs(sources, chosen, venue=venue)
        self._observed = observe(inputs, Calendar(inputs.clock), rules)
        self._clock = inputs.clock
        self.venue = self._observed.venue
        ids, sightings = self._observed.visitor_ids, self._observed.sightings
        edges = np.searchsorted(ints(sightings["visitor"]), np.arange(len(ids) + 1))
        asked = inputs.rows(REQUESTS.name)
        if asked is None:
            has_rows = np.diff(edges) > 0
            self._asked = ids.filter(has_rows).to_frame()
            first, self._stop = edges[:-1][has_rows], edges[1:][has_rows]
        else:
            code = codes_among(asked["visitor"], ids).fill_null(len(ids))
            self._asked = asked.select(pl.col("visitor").cast(pl.String), "time")
            first = edges[ints(code)]
            self._stop = np.maximum(first, _rows_before(sightings, code, asked["time"]))
        # With no requests, the question is asked at the log's end.
        now = (
            pl.repeat(sightings["start"].max(), self._asked.height, eager=True)
            if asked is None
            else asked["time"]
        )
        self._day = Calendar(inputs.clock).day_numbers(now)
        self._first = np.maximum(first, self._stop - _MOST_ROWS)

    def batches(self) -> Iterator[tuple[pl.DataFrame, Steps, Queries]]:
        rows = np.cumsum(self._stop - self._first)
        cuts = np.flatnonzero(np.diff(rows // _BATCH_ROWS)) + 1
        for batch in np.split(np.arange(len(rows)), cuts):
            progress.step("Predicting", int(batch[0]) if len(batch) else 0, len(rows))
            owner, row = ranges(self._first[batch], self._stop[batch])
            sightings = self._observed.sightings[row].with_columns(visitor=owner)
            asked = self._asked[batch]
            if "time" in asked.columns:
                # How long a row went on after the request is not known at the request.
                now = asked["time"].gather(owner)
                asked = asked.with_columns(self._clock.typed(pl.col("time")))
                sightings = sightings.with_columns(pl.col("end").clip(upper_bound=now))
            runs, stays, _ = runs_and_stays(replace(self._observed, sightings=sightings))
            stays = stays.with_columns(visitor=runs["visitor"].gather(stays["visit"]))
            checkins = self._observed.rules.checkins
            steps = as_steps(find_routes(stays, self.venue, checkins), checkins)
            edges = np.searchsorted(steps.visitor, np.arange(len(batch) + 1))
            yield asked, steps, Queries(edges[:-1], edges[1:], self._day[batch])


def _rows_before(sightings: pl.DataFrame, visitor: pl.Series, time: pl.Series) -> Ints:
    """The row after each visitor's last that began before the time; 0 if there is none."""
    rows = sightings.select("visitor", time="start", stop=pl.int_range(1, pl.len() + 1))
    asked = pl.DataFrame({"visitor": visitor, "time": time}).with_row_index().sort("time")
    found = asked.join_asof(
        rows, on="time", by="visitor", allow_exact_matches=False, check_sortedness=False
    )
    return ints(found.sort("index")["stop"].fill_null(0))
