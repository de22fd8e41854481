"""Flows between places, floors and doors, and common paths."""

import numpy as np
import polars as pl

from footfall.kernels import ints
from footfall.options import parsed, whole_number
from footfall.traffic.shared import labels_of
from footfall.visits.activity import Activity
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
    return tally(chains, *names).sort("rows", descending=True, maintain_order=True)


def _flows(steps: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    chains = _chains(steps, 2)
    return chains.select(
        origin=names.gather(chains["step_0"]),
        destination=names.gather(chains["step_1"]),
        moves="rows",
        visits="visits",
        visitors="visitors",
        share=pl.col("rows") / pl.col("rows").sum().over("step_0"),
    )


def flows(activity: Activity) -> pl.DataFrame:
    """Moves from one place straight to another. `share` is of all moves from the origin."""
    return _flows(activity.routes, activity.venue.places["place"])


def floor_flows(activity: Activity) -> pl.DataFrame:
    """Moves from one floor to another."""
    return _label_flows(activity, activity.counted_stays, "floor")


def category_flows(activity: Activity) -> pl.DataFrame:
    """Moves from one category of place to another."""
    return _label_flows(activity, activity.routes, "category")


def _label_flows(activity: Activity, stays: pl.DataFrame, column: str) -> pl.DataFrame:
    code, names = labels_of(activity, column)
    steps = stays.select("visitor", "visit", place=code[ints(stays["place"])])
    return _flows(steps.filter(pl.col("place") >= 0), names)


def paths(activity: Activity, length: int = 3, top: int = 1000) -> pl.DataFrame:
    """The sequences of `length` places that most visits took."""
    length = max(2, parsed("length", length, whole_number))
    chains = _chains(activity.routes, length)
    chains = chains.sort("visits", descending=True, maintain_order=True).head(top)
    ids = activity.venue.places["place"]
    steps = chains.select(ids.gather(chains[f"step_{n}"]).alias(f"step_{n}") for n in range(length))
    return chains.select("visits", "visitors").insert_column(
        0, steps.select(path=pl.concat_list(pl.all()))["path"]
    )


def entrances(activity: Activity) -> pl.DataFrame:
    """Visits by where they came in and went out, where both are known."""
    counts = tally(activity.counted_visits, "entrance", "exit").drop("rows")
    return activity.decoded(counts.sort("visits", descending=True, maintain_order=True))
