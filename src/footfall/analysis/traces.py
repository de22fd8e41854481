"""One part's trace in files, which outlive the run as the folder's `cache/`."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from footfall.analysis.work import read_record, write_record
from footfall.io.paths import put, scan_parquet
from footfall.kernels import Ints, ints, ranges, run_edges
from footfall.venue.venue import PLACES, Venue
from footfall.visits.activity import distinct_places, of_visits
from footfall.visits.trace import Trace

_WHOLE = pl.Int64()
_SCHEMAS: dict[str, dict[str, Any]] = {
    "runs": dict.fromkeys(("visitor", "visit", "start", "end"), _WHOLE)
    | {"inside": pl.Boolean(), "dwell": pl.Float64()}
    | dict.fromkeys(("entrance", "exit", "first_seen", "last_seen"), _WHOLE)
    | dict.fromkeys(("presence", "positions"), _WHOLE),
    "stays": dict.fromkeys(("visit", "place", "start", "end"), _WHOLE),
    "heard": dict.fromkeys(("visit", "place"), _WHOLE),
    "cells": {"visit": _WHOLE, "x": pl.Int32(), "y": pl.Int32()},
    "places": {**PLACES, "code": _WHOLE, "claimed": _WHOLE, "contested": _WHOLE},
}
RECORD = "json"
FILES = (*(f"{name}.parquet" for name in _SCHEMAS), RECORD)
_ROWS_A_GROUP = 32_768  # a period reads a few groups of every part


def beside(stem: Path, ending: str) -> Path:
    return stem.parent / f"{stem.name}.{ending}"


def rows_file(stem: Path, name: str) -> Path:
    return beside(stem, f"{name}.rows.parquet")


def load(stem: Path, name: str) -> pl.DataFrame:
    return scan_parquet(beside(stem, f"{name}.parquet")).collect()


@dataclass(frozen=True)
class SmallTrace:
    """A trace less its rows, with what traffic needs of them. Visits are numbered from 0."""

    runs: pl.DataFrame
    stays: pl.DataFrame
    heard: pl.DataFrame  # each place once a visit
    cells: pl.DataFrame  # the square metre of each fix inside
    places: pl.DataFrame  # those that occur, each with its `code` here and its claims
    tallies: Counter[str]

    @classmethod
    def empty(cls) -> Self:
        frames = {name: pl.DataFrame(schema=schema) for name, schema in _SCHEMAS.items()}
        return cls(**frames, tallies=Counter())

    @classmethod
    def of(cls, trace: Trace, tallies: Counter[str]) -> Self:
        visit, place = distinct_places(trace.heard, len(trace.venue))
        cells = cls.empty().cells
        if trace.fixes is not None:
            inside = trace.fixes.filter(~pl.col("outside"))
            cells = inside.select("visit", pl.col("x", "y").floor().cast(pl.Int32))
        claims = {"claimed": trace.claims[0], "contested": trace.claims[1]}
        return cls(
            trace.runs.select(_SCHEMAS["runs"].keys()).cast(pl.Schema(_SCHEMAS["runs"])),
            trace.stays.cast(pl.Int64),
            pl.DataFrame({"visit": visit, "place": place}),
            cells,
            trace.venue.places.with_columns(code=pl.int_range(pl.len()), **claims),
            tallies,
        )

    @classmethod
    def load(cls, stem: Path, ids: pl.Series) -> Self:
        """With its visitors coded among `ids`."""
        frames = {name: load(stem, name) for name in _SCHEMAS}
        visitor = pl.col("id").cast(pl.Enum(ids)).to_physical().cast(pl.Int64)
        frames["runs"] = frames["runs"].with_columns(visitor=visitor).select(*_SCHEMAS["runs"])
        return cls(**frames, tallies=Counter(read_record(beside(stem, RECORD))))

    def save(self, stem: Path, ids: pl.Series) -> None:
        """The record comes last, and so shows that the part is done."""
        named = (self.stays["place"], self.heard["place"], self.runs["entrance"], self.runs["exit"])
        occurs = np.zeros(self.places.height + 1, bool)  # a null is -1, and marks the spare entry
        for codes in named:
            occurs[ints(codes)] = True
        frames = {name: getattr(self, name) for name in _SCHEMAS}
        frames["runs"] = self.runs.with_columns(id=ids.gather(self.runs["visitor"]))
        frames["places"] = self.places.filter(occurs[:-1])
        for name, frame in frames.items():
            with put(beside(stem, f"{name}.parquet")) as file:
                frame.write_parquet(file, compression_level=1, statistics=False)
        write_record(beside(stem, RECORD), self.tallies)

    def on(self, venue: Venue) -> tuple[Self, Venue]:
        """With that venue's codes, and the venue with any spots that it lacked."""
        venue, codes = recoding(self.places, venue)
        place = pl.lit(pl.Series(codes)).gather
        return replace(
            self,
            runs=self.runs.with_columns(entrance=place("entrance"), exit=place("exit")),
            stays=self.stays.with_columns(place=place("place")),
            heard=self.heard.with_columns(place=place("place")),
            places=self.places.with_columns(code=place("code")),
        ), venue


def recoding(places: pl.DataFrame, venue: Venue) -> tuple[Venue, Ints]:
    """The venue with a part's places, and its code for each of the part's."""
    venue, theirs = venue.including(places)
    codes = np.full(ints(places["code"]).max(initial=-1) + 1, -1)
    codes[ints(places["code"])] = theirs
    return venue, codes


def renumbered(rows: pl.DataFrame, numbers: Ints) -> pl.DataFrame:
    """Each visit's rows under its new number, and in the order of those."""
    return in_order_of(rows.with_columns(visit=numbers[ints(rows["visit"])]), "visit")


def in_order_of(rows: pl.DataFrame, key: str) -> pl.DataFrame:
    """A stable sort by a column that is the same all through a visit, and so comes in runs."""
    keys = ints(rows[key])
    edges = run_edges(keys)
    order = np.argsort(keys[edges[:-1]], kind="stable")
    if (np.diff(order) > 0).all():
        return rows
    return rows[pl.Series(ranges(edges[order], edges[order + 1])[1], dtype=pl.UInt32)]


def save_rows(stem: Path, name: str, rows: pl.DataFrame, runs: pl.DataFrame) -> None:
    """In order of when each visit `begins`, so that a period is a stretch of the file."""
    rows = of_visits(rows, runs.select("visit", begins="start"), "begins")
    rows = in_order_of(rows.drop("visitor"), "begins").with_columns(pl.col(pl.Enum).cast(pl.String))
    with put(rows_file(stem, name)) as file:
        rows.write_parquet(file, compression="lz4", row_group_size=_ROWS_A_GROUP)
