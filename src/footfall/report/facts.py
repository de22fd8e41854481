"""All that a section may draw on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from footfall.report.privacy import ENOUGH, shortened, with_labels
from footfall.visits.attendance import Attendance
from footfall.visits.rules import APP_USERS, unit_of


@dataclass(frozen=True, eq=False)
class Facts:
    activity: Attendance
    tables: Mapping[str, pl.DataFrame]
    manifest: Mapping[str, Any]

    @cached_property
    def summary(self) -> dict[str, Any]:
        return self.tables["summary"].row(0, named=True)

    @cached_property
    def labels(self) -> dict[str, str]:
        """By place id, for those places alone that may be named."""
        return dict(with_labels(self.activity.venue.places).select("place", "label").rows())

    def named(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The rows that may be shown, with labels for the place ids in some columns."""
        labelled = pl.col(columns).replace_strict(self.labels, default=None, return_dtype=pl.String)
        return table.filter(ENOUGH).with_columns(labelled).drop_nulls(columns)

    def categorised(self, table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Likewise for categories: one whose places are all sensitive would give them away."""
        public = self.activity.venue.places.filter(~pl.col("sensitive"))["category"].implode()
        shown = table.filter(ENOUGH, *(pl.col(column).is_in(public) for column in columns))
        return shown.with_columns(shortened(pl.col(columns)))

    @cached_property
    def destinations(self) -> pl.DataFrame:
        """Places that people go to, busiest first: no corridors, and no zones that only roll up."""
        venue = self.activity.venue
        inner = venue.places.filter(~pl.col("is_sensor"))["parent"].implode()
        is_roll_up = pl.col("place").is_in(inner).fill_null(False) & pl.col("category").is_null()
        places = self.tables["places"].filter(pl.col("kind").is_in(["place", "spot"]), ~is_roll_up)
        places = places.filter(~pl.col("place").is_in(self.parts_of_places.implode()))
        return self.named(places, "place")

    @cached_property
    def parts_of_places(self) -> pl.Series:
        """The sensors whose figures are also their shop's."""
        venue = self.activity.venue
        return venue.places["place"].filter(venue.is_part_of_a_place)

    @property
    def unit(self) -> str:
        return unit_of(self.manifest)

    @property
    def is_of_an_app(self) -> bool:
        """Then nothing is known of places, or of who was with whom."""
        return self.unit == APP_USERS
