"""Visits, dwell, staff and the stay rule against the simulator's truth."""

import polars as pl
from _shared import mall

import footfall
from footfall.inputs import read_inputs
from footfall.options import VisitOptions
from footfall.visits.calendar import Calendar
from footfall.visits.observe import choose_rules, observe
from footfall.visits.runs import find_runs
from footfall.visits.stays import find_stays

folder = mall("truth", visitors=6000, seed=11)
tables = {"places": folder / "places.geojson", "sensors": folder / "sensors.parquet"}
truth = pl.read_parquet(folder / "truth/visits.parquet")
true_visits, true_staff = truth.filter(kind="visitor"), set(truth.filter(kind="staff")["visitor"])
true_dwell = (true_visits["end"] - true_visits["start"]).dt.total_seconds().sum()

print("log         visits   dwell  staff F1")
for name in ("presence", "positions", "both"):
    log = folder if name == "both" else folder / f"{name}.parquet"
    visits = footfall.find_visits(log, **tables).visits
    counted = visits.filter(kind="visitor")
    staff = set(visits.filter(pl.col("reason") != "fixed device", kind="staff")["visitor"])
    f1 = 2 * len(staff & true_staff) / (len(staff) + len(true_staff))
    errors = counted.height / true_visits.height - 1, counted["dwell"].sum() / true_dwell - 1
    print(f"{name:10} {errors[0]:+7.1%} {errors[1]:+7.1%} {f1:9.3f}")

options = VisitOptions()
inputs = read_inputs({"presence": folder / "presence.parquet", **tables}, options)
seen = observe(inputs, Calendar(inputs.clock), choose_rules(inputs, options))
runs = find_runs(seen.sightings, seen.rules.visit_gap)
start, end = (seen.sightings[edge].to_numpy() for edge in ("start", "end"))
middle = (pl.col("start").dt.epoch() + pl.col("end").dt.epoch()) // 2
in_shops = (
    pl.read_parquet(folder / "truth/stays.parquet")
    .join(true_visits, on=["visitor", "visit"], how="semi")
    .select("visitor", "sensor", time=middle)
)
# Fixes also cover walks and hand-overs. They are noisy, but alike for every rule.
distance = (pl.col("x") - pl.col("x_right")) ** 2 + (pl.col("y") - pl.col("y_right")) ** 2
at_fixes = (
    pl.read_parquet(folder / "positions.parquet")
    .join(true_visits, on="visitor", how="semi")
    .sample(200_000, seed=1)
    .join(pl.read_parquet(tables["sensors"]), on="floor")
    .group_by("visitor", pl.col("time").dt.epoch())
    .agg(pl.col("sensor").get(distance.arg_min()))
)


def share_right(probes, stays):
    met = probes.sort("time").join_asof(
        stays, left_on="time", right_on="start", by="visitor", check_sortedness=False
    )
    return (
        met.filter(pl.col("place") == pl.col("sensor"), pl.col("time") <= pl.col("end")).height
        / met.height
    )


rules = {
    "(the default)": None,
    "ends last": end,
    "began last": start,
    "began first": -start,
    "is longest": end - start,
    "is shortest": start - end,
}
print("\nThe stay is at the nearest sensor: half-way through shop stays / at any fix")
print("the row that    min stay 0     min stay 30 s  min stay 60 s")
for name, precedence in rules.items():
    print(f"{name:14}", end="")
    for min_stay in (0, 30, 60):
        stays, _ = find_stays(
            seen.sightings, runs.filter("inside"), seen.venue.tree, min_stay, precedence
        )
        stays = stays.with_columns(
            visitor=seen.visitor_ids.gather(runs["visitor"].gather(stays["visit"])),
            place=seen.venue.places["place"].gather(stays["place"]),
        )
        print(f"  {share_right(in_shops, stays):.1%} / {share_right(at_fixes, stays):.1%}", end="")
    print()
