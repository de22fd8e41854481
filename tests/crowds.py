"""Logs with known parties, and the score of finding them. Benchmarks use these too."""

from datetime import timedelta
from itertools import combinations

import numpy as np
import polars as pl


def pairs_in(parties, member="visitor"):
    groups = parties.group_by("party").agg(pl.col(member).cast(pl.String).sort())[member]
    return {pair for group in groups.to_list() for pair in combinations(group, 2)}


def pair_scores(found, true):
    """Precision, recall and F1 of two sets of pairs."""
    both = len(found & true)
    return (
        both / max(1, len(found)),
        both / max(1, len(true)),
        2 * both / max(1, len(found) + len(true)),
    )


def composed_crowd(store, seed=0, days=4, a_day=500, loss=0.4, jitter=60, ends_apart=True):
    """A store's real visits of five or more zones, moved onto a few days at their time of day.

    Every sixth gets a companion: a copy that loses some rows, with each time moved at random.
    """
    random = np.random.default_rng(seed)
    zones = pl.read_csv(store / "places.csv")
    is_zone = ~pl.col("area").is_in([*zones["parent"].drop_nulls(), "out"])
    rows = pl.read_csv(store / "wifi_sessions.tsv", separator="\t").filter(pl.col("area") != "out")
    rows = rows.sort("wifi_id", "ts").with_columns(end=pl.col("ts") + pl.col("dwell_time"))
    silence = pl.col("ts") - pl.col("end").cum_max().shift().over("wifi_id")
    rows = rows.with_columns(visit=(silence.fill_null(10**9) > 1800).cum_sum())
    rows = rows.filter(pl.col("area").filter(is_zone).n_unique().over("visit") >= 5)
    chosen = random.permutation(rows["visit"].unique().sort())[: days * a_day]
    rows = rows.join(
        pl.DataFrame({"visit": chosen}).with_row_index("number"), on="visit", maintain_order="left"
    )
    midnight = (pl.col("ts").min().over("visit") + 9 * 3600) // 86400 * 86400
    moved = (
        pl.col("ts", "end") - midnight + (17_500 + pl.col("number").cast(pl.Int64) % days) * 86400
    )
    rows = rows.select(moved, "number", place="area").rename({"ts": "time"})
    copies = rows.filter(pl.col("number") // days % 6 == 0)
    copies = copies.filter(random.random(copies.height) >= loss)
    starts, ends = random.integers(-jitter, jitter + 1, (2, copies.height))
    copies = copies.with_columns(
        pl.col("time") + starts, pl.col("end") + (ends if ends_apart else starts)
    )
    copies = copies.with_columns(end=pl.max_horizontal("end", pl.col("time") + 1))
    log = pl.concat(
        part.with_columns(visitor=pl.format(name + "{}", "number"))
        for name, part in (("a", rows), ("b", copies))
    )
    return log.drop("number"), {(f"a{n}", f"b{n}") for n in copies["number"].unique()}


def simulated_pairs(parties, folder):
    """Found and true pairs of the simulator's shoppers' visits."""
    visits = pl.read_parquet(folder / "truth/visits.parquet").sort("start")
    member = pl.format("{}/{}", "visitor", "visit").alias("member")
    found = (
        parties.drop("visit").with_columns(pl.col("start") + timedelta(minutes=10)).sort("start")
    )
    visits = visits.with_columns(pl.col("start").cast(found["start"].dtype))
    found = found.join_asof(visits, on="start", by="visitor", check_sortedness=False)
    true = pl.read_parquet(folder / "truth/parties.parquet").join(
        visits.filter(kind="visitor"), on=["visitor", "visit"], how="semi"
    )
    return tuple(pairs_in(table.select("party", member), "member") for table in (found, true))
