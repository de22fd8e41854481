"""The logs follow the truth, and have the faults that they should."""

import json
from datetime import timedelta

import numpy as np
import polars as pl
import shapely
from polars import col


def test_presence_is_well_formed_and_in_time_order(mall):
    presence = mall["presence"]
    assert presence["time"].is_sorted()
    assert (presence["time"] <= presence["end"]).all()
    assert set(presence["place"]) <= set(mall["sensors"]["sensor"])
    assert presence["visitor"].n_unique() == 3000


def test_presence_overlaps_flaps_drops_out_and_repeats(mall):
    presence = mall["presence"]
    assert 0.001 < 1 - presence.n_unique() / len(presence) < 0.02
    rows = mall.during(
        presence.unique(maintain_order=True).rename({"end": "until"}), mall.visits("visitor")
    )
    silence = (col("time") - col("until").cum_max().shift()).dt.total_seconds()
    flap = (col("place") == col("place").shift(2)) & (col("place") != col("place").shift())
    rows = rows.select(silence=silence.over("visitor", "visit"), flap=flap.over("visitor", "visit"))
    assert 0.2 < (rows["silence"] < 0).mean() < 0.7
    assert 0.001 < (rows["silence"] > 120).mean() < 0.05
    assert 0.1 < rows["flap"].mean() < 0.5


def test_the_true_sensor_usually_but_not_always_reports_a_stay(mall):
    stays = mall["truth/stays"].with_row_index().filter(col("visit") == 1)
    midway = col("start") + (col("end") - col("start")) / 2
    rows = mall["presence"].select("visitor", "time", sensor="place", until="end")
    heard = stays.join(rows, on=["visitor", "sensor"]).filter(midway.is_between("time", "until"))
    assert 0.6 < heard["index"].n_unique() / len(stays) < 0.95


def test_passers_by_are_heard_only_outside_and_most_shoppers_there_too(mall):
    outside = col("place").is_in(mall.outside_sensors())
    devices = mall["presence"].group_by("visitor").agg(ever=outside.any(), only=outside.all())
    devices = devices.join(mall["truth/visitors"], on="visitor")
    assert devices.filter(kind="passer-by")["only"].all()
    assert 0.7 < devices.filter(kind="visitor")["ever"].mean() < 0.95


def test_fixes_come_every_half_minute_or_so_with_drop_outs(mall):
    assert len(mall["positions"]) < 1_500_000
    fixes = mall.during(mall["positions"], mall.visits("visitor"))
    gaps = fixes.select(col("time").diff().over("visitor", "visit").dt.total_seconds())["time"]
    assert gaps.min() >= 19
    assert gaps.is_between(20, 40).mean() > 0.85
    assert gaps.max() > 600


def test_noise_is_a_metre_and_a_half_with_rare_outliers(mall):
    fixes = mall["positions"].join(mall.visits("fixed"), on="visitor")
    error = fixes.select((col("x") - col("x").median().over("visitor")).abs())["x"]
    assert 1.4 < error.median() / 0.6745 < 1.6
    assert 0.001 < (error > 8).mean() < 0.01


def test_fixes_during_a_stay_lie_in_its_shop(mall):
    fixes = mall.during(mall["positions"].gather_every(10), mall["truth/stays"])
    fixes = fixes.join(mall.places, on="place", suffix="_shop")
    shops = np.array([mall.shapes[place] for place in fixes["place"]])
    inside = shapely.contains_xy(shops, fixes["x"].to_numpy(), fixes["y"].to_numpy())
    assert 0.9 < inside.mean() < 1
    assert 0.99 < (fixes["floor"] == fixes["floor_shop"]).mean() < 1


def test_companions_are_mostly_close(mall):
    fixes = mall.during(mall["positions"], mall["truth/parties"])
    fixes = fixes.with_columns(col("time").dt.truncate("5s"))
    pairs = fixes.join(fixes, on=["party", "time"]).filter(col("visitor") < col("visitor_right"))
    apart = ((pairs["x"] - pairs["x_right"]) ** 2 + (pairs["y"] - pairs["y_right"]) ** 2).sqrt()
    assert apart.median() < 4
    assert 0.03 < (apart > 12).mean() < 0.3


def by_device(mall, table):
    logins = dict(mall["links"].rows())
    assert 0.15 < mall[table]["visitor"].is_in(list(logins)).mean() < 0.6
    rows = mall.during(
        mall[table].with_columns(col("visitor").replace(logins)), mall.visits("visitor")
    )
    assert len(rows) == len(mall[table])
    return rows


def test_labels_say_whether_a_visit_searched_for_something_sold_here(mall):
    searches = by_device(mall, "searches").join(mall["truth/queries"], on="query")
    assert len(searches) == len(mall["searches"])
    assert 0.2 < searches["shopping"].mean() < 0.8
    assert len(searches.filter("shopping", col("category").is_null())) > 20
    wanted = searches.group_by("visitor", "visit").agg(col("category").is_not_null().any())
    labels = mall.during(mall["labels"], mall.visits("visitor"))
    assert set(wanted.rows()) == set(labels.select("visitor", "visit", "intentful").rows())


def test_clicks_mostly_concern_a_shop_of_that_visit(mall):
    items = mall["items"]
    shops = items.filter(attribute="shop").select("item", place="value")
    assert set(shops["place"]) <= set(items["item"]) & set(mall.places["place"])
    clicks = by_device(mall, "interactions").join(shops, on="item")
    visited = clicks.join(mall["truth/stays"], on=["visitor", "visit", "place"], how="semi")
    assert len(clicks) == len(mall["interactions"])
    assert 0.7 < len(visited) / len(clicks) < 0.95


def test_the_door_counter_counts_people_hour_by_hour(mall):
    factor = json.loads((mall.folder / "truth/simulation.json").read_text())["people_per_device"]
    counts = mall["counts"]
    assert set(counts["time"].diff().drop_nulls()) == {timedelta(hours=1)}
    entries = pl.concat([mall.visits("visitor"), mall.visits("staff")])
    assert 1.4 < factor < 1.8
    assert abs(counts["entries"].sum() / len(entries) / factor - 1) < 0.01
    hourly = entries.group_by(time=col("start").dt.truncate("1h")).len().join(counts, on="time")
    assert hourly["entries"].sum() == counts["entries"].sum()
    assert np.corrcoef(hourly["len"], hourly["entries"])[0, 1] > 0.9
