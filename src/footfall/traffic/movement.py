"""Flows between places, floors and doors, and common paths."""

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.options import parsed, whole_number
from footfall.traffic.shared import labels_of
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance, Question
from footfall.visits.tally import tally


def _chains(steps: pl.DataFrame, length: int) -> pl.DataFrame:
    """Each run of `length` consecutive steps within a visit, counted. Repeats are one step."""
    visit, place = ints(steps["visit"]), ints(steps["place"])
    is_move = np.ones(len(visit), bool)
    is_move[1:] = (visit[1:] != visit[:-1]) | (place[1:] != place[:-1])
    steps = steps.select("visitor", "visit", "place").filter(is_move)
    names = [f"step_{n}" for n in range(length)]
    chains = steps.with_columns(
        pl.col("place").shift(-n).alias(name) for n, name in enumerate(names)
    )
    chains = chains.filter(pl.col("visit") == pl.col("visit").shift(1 - length))
    return tally(chains, *names)


def _place_chains(activity: Activity, length: int) -> pl.DataFrame:
    return _chains(activity.routes, length)


def _label_chains(activity: Activity, column: str) -> pl.DataFrame:
    stays = activity.counted_stays if column == "floor" else activity.routes
    code = labels_of(activity, column)[0]
    steps = stays.select("visitor", "visit", place=code[ints(stays["place"])])
    return _chains(steps.filter(pl.col("place") >= 0), 2)


def _flows(chains: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    chains = chains.sort("rows", descending=True, maintain_order=True)
    return chains.select(
        origin=names.gather(chains["step_0"]),
        destination=names.gather(chains["step_1"]),
        moves="rows",
        visits="visits",
        visitors="visitors",
        share=pl.col("rows") / pl.col("rows").sum().over("step_0"),
    )


def flows(activity: Attendance) -> pl.DataFrame:
    """Moves from one place straight to another. `share` is of all moves from the origin."""
    return _flows(activity.measure(_place_chains, 2), activity.venue.places["place"])


def floor_flows(activity: Attendance) -> pl.DataFrame:
    """Moves from one floor to another."""
    return _label_flows(activity, "floor")


def category_flows(activity: Attendance) -> pl.DataFrame:
    """Moves from one category of place to another."""
    return _label_flows(activity, "category")


def _label_flows(activity: Attendance, column: str) -> pl.DataFrame:
    return _flows(activity.measure(_label_chains, column), labels_of(activity, column)[1])


def paths(activity: Attendance, length: int = 3, top: int = 1000) -> pl.DataFrame:
    """The sequences of `length` places that most visits took."""
    length = max(2, parsed("length", length, whole_number))
    chains = activity.measure(_place_chains, length)
    chains = chains.sort("visits", "rows", descending=True, maintain_order=True).head(top)
    ids = activity.venue.places["place"]
    steps = chains.select(ids.gather(chains[f"step_{n}"]).alias(f"step_{n}") for n in range(length))
    return chains.select("visits", "visitors").insert_column(
        0, steps.select(path=pl.concat_list(pl.all()))["path"]
    )


def entrances(activity: Attendance) -> pl.DataFrame:
    """Visits by where they came in and went out, where both are known."""
    counts = activity.measure(_doors).drop("rows")
    return activity.decoded(counts.sort("visits", descending=True, maintain_order=True))


def _doors(activity: Activity) -> pl.DataFrame:
    return tally(activity.counted_visits, "entrance", "exit")


MEASURES: list[Question] = [
    (_doors,),
    *((_place_chains, length) for length in (2, 3)),
    *((_label_chains, column) for column in ("floor", "category")),
]
