"""Searches, labels and interactions, each put with the visit that it belongs to."""

import polars as pl

from footfall.inputs import Inputs
from footfall.io.ids import codes_among
from footfall.kernels import Ints, ints
from footfall.tables import MINUTE, SECOND
from footfall.visits.attendance import PASSER_BY, STAFF, Attendance

_LINGER = 5 * MINUTE  # a device is lost a little before its owner leaves


def with_visits(name: str, inputs: Inputs, activity: Attendance) -> pl.DataFrame:
    """A table's rows in the period and not by staff, with `visit` (or null) and `person`.

    A row belongs to a visit from one visit gap before it begins, since people search on their way.
    A login stands for each device linked to it. `person` is a code that counts distinct visitors.
    """
    table, ids = inputs.tables[name], activity.visitor_ids
    rows, links = table.rows.with_row_index("row"), inputs.rows("links")
    owners = _owners(by_device(rows, links, ids, "row", "time"), activity)
    if links is not None:
        linked = _linked(links, ids)
        first = linked.drop_nulls().with_columns(first=pl.col("device").min().over("id"))
        first = first.group_by("device").agg(pl.col("first").min())
        owners = owners.with_columns(pl.col("person").replace(first["device"], first["first"]))
    stranger = pl.col("visitor").to_physical().cast(pl.Int64) + len(ids)
    rows = rows.join(owners, on="row", how="left", maintain_order="left")
    rows = rows.with_columns(person=pl.coalesce("person", stranger))
    since, until = activity.calendar.since, activity.calendar.until
    unplaced = pl.col("visit").is_null()
    for reason, left_out in {
        "by staff": pl.col("is_staff").fill_null(False),
        "before --from": unplaced & (since is not None and pl.col("time") < since),
        "after --to": unplaced & (until is not None and pl.col("time") >= until),
    }.items():
        kept = rows.filter(~left_out)
        table.counts.drop(reason, rows.height - kept.height)
        rows = kept
    return rows.drop("row", "is_staff", "visitor")


def by_device(
    rows: pl.DataFrame, links: pl.DataFrame | None, ids: pl.Series, *columns: str
) -> pl.DataFrame:
    """Some columns, with a code among `ids` for the row's own `device` and for each linked one."""
    made = rows.select(*columns, device=codes_among(rows["visitor"], ids))
    if links is not None:
        logins = rows.select(*columns, id=pl.col("visitor").cast(pl.String))
        made = pl.concat([made, logins.join(_linked(links, ids), on="id").select(made.columns)])
    return made.drop_nulls("device")


def _linked(links: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    return links.select(pl.col("id").cast(pl.String), device=codes_among(links["visitor"], ids))


def staff_among(activity: Attendance, visitors: Ints) -> pl.Series:
    """Codes, in any period."""
    kinds = activity.whole.visits_with("visitor", visitors, "visitor", "kind")
    return kinds.filter(kind=STAFF)["visitor"].unique()


def _owners(devices: pl.DataFrame, activity: Attendance) -> pl.DataFrame:
    codes = ints(devices["device"].unique())
    visits = activity.visits_with("visitor", codes, "visitor", "visit", "start", "end", "kind")
    visits, staff = (
        visits.filter(pl.col("kind") != PASSER_BY),
        staff_among(activity, codes).implode(),
    )
    spans = visits.select("visit", "start", "end", device="visitor")
    lead = round(activity.rules.visit_gap * SECOND)
    # The first visit that had not yet ended: so one under way wins over the next.
    met = devices.sort("time").join_asof(
        spans.with_columns(until=pl.col("end") + min(_LINGER, lead)),
        left_on="time",
        right_on="until",
        by="device",
        strategy="forward",
        check_sortedness=False,
    )
    visit = pl.when(pl.col("time") >= pl.col("start") - lead).then("visit")
    return met.group_by("row").agg(
        visit.min(), person=pl.col("device").min(), is_staff=pl.col("device").is_in(staff).all()
    )
