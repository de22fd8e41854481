"""Sessions that several exports each report a part of, or each at another stage.

An export's rows carry marks that say what it knew. They are stored with the rows, so that exports
give the same sessions whether they are read together or days apart. No session id is among them,
since one may be made from a device's address or a user's name.
"""

import polars as pl

from footfall.tables import CROSSING, HEARD_AFTER, INTO_SESSION, MARKS, SECOND, SESSION_SO_FAR

MERGED = "merged into its session"
ENTRY, EXIT = 1.0, -1.0
SLACK = 5 * SECOND  # between an access point's count of seconds and the server's
RESENT = 60 * SECOND  # how late a packet may come that does not say so
_TIME, _END = pl.col("time"), pl.col("end")


def joined_sessions(rows: pl.DataFrame) -> pl.DataFrame:
    """Presence rows less their marks, with each session once. They are in no order."""
    rows = _with_all_marks(rows)
    joins = {SESSION_SO_FAR: _latest_states, HEARD_AFTER: _continued, CROSSING: _crossed}
    for mark, join in joins.items():
        if (is_own := rows[mark].is_not_null()).any():
            rows = pl.concat([rows.filter(~is_own), join(rows.filter(is_own))[rows.columns]])
    return rows.drop(*MARKS, *["end"] * (not rows["end"].count()))


def has_marks(rows: pl.DataFrame) -> bool:
    return not set(MARKS).isdisjoint(rows.columns)


def extents(rows: pl.DataFrame) -> pl.DataFrame:
    """visitor and time, and when the row's session `began` and until when it was `reported`."""
    began, has_session = _TIME - _micros(INTO_SESSION), pl.col(SESSION_SO_FAR, HEARD_AFTER)
    reported = pl.max_horizontal(_TIME, _END, began + _micros(SESSION_SO_FAR))
    return _with_all_marks(rows).select(
        pl.col("visitor").cast(pl.String),
        "time",
        began=began,
        reported=pl.when(pl.any_horizontal(has_session.is_not_null()))
        .then(reported)
        .otherwise(_TIME),
    )


def _with_all_marks(rows: pl.DataFrame) -> pl.DataFrame:
    absent = [name for name in ("end", *MARKS) if name not in rows.columns]
    return rows.with_columns(pl.lit(None, pl.Int64).alias(name) for name in absent)


def _micros(mark: str) -> pl.Expr:
    return (pl.col(mark).fill_null(0) * SECOND).round().cast(pl.Int64, strict=False)


def _latest_states(rows: pl.DataFrame) -> pl.DataFrame:
    """Each export has the whole of a session so far, which is known by when and where it began."""
    so_far, session = pl.col(SESSION_SO_FAR), ["visitor", "began", "has_hops"]
    began, has_hops = (_TIME - _micros(INTO_SESSION)) // SECOND, pl.col(INTO_SESSION).is_not_null()
    rows = rows.with_columns(began=began, has_hops=has_hops)
    has_states = rows.select(so_far.min().over(session) < so_far.max().over(session)).to_series()
    origin = pl.col("place").sort_by("time", "place").first().over(*session, so_far)
    states = rows.filter(has_states).with_columns(origin=origin)
    latest = states.filter(so_far == so_far.max().over(*session, "origin"))
    return pl.concat([rows.filter(~has_states), latest.drop("origin")])


def _continued(rows: pl.DataFrame) -> pl.DataFrame:
    """Each export has some packets of a session, and takes it to have begun where they were sent.

    Only the earliest is right in that. The others' first rows begin at their first packets.
    """
    rows = rows.with_columns(
        began=_TIME - _micros(INTO_SESSION),
        heard=_TIME + _micros(HEARD_AFTER),
        last=pl.coalesce(_END, _TIME),
    )
    rows = rows.join(_sessions(rows), on=["visitor", "began"])
    apart, rows = rows.filter("is_double"), rows.filter(~pl.col("is_double"))
    is_first = pl.col("session").ne_missing(pl.col("session").shift())
    rows = rows.sort("session", "heard", "last", "place").with_columns(is_first=is_first)
    rows = rows.filter(pl.col("is_first") | (pl.col("place") != pl.col("place").shift()))
    is_last = pl.col("is_first").shift(-1, fill_value=True)
    rows = rows.with_columns(
        time=pl.when("is_first").then(_TIME).otherwise("heard"),
        end=pl.when(is_last).then("ended").otherwise(pl.col("heard").shift(-1)),
    )
    rows = rows.with_columns(end=pl.when(_END > _TIME).then(_END))
    return pl.concat([apart, rows.drop("is_first")])


def _sessions(rows: pl.DataFrame) -> pl.DataFrame:
    """A number and an end for each visitor and start. A start that was worked out may be off."""
    is_start = pl.col("heard") == pl.col("began")
    started_at = pl.when(is_start).then(pl.col("place").to_physical())
    starts = rows.group_by("visitor", "began").agg(
        pl.max("last"),
        is_known=is_start.any(),
        # Two Starts in one second at two access points are of two sessions.
        is_double=(started_at.min() != started_at.max()).fill_null(False),
    )
    began, before = pl.col("began"), {name: pl.col(name).shift() for name in starts.columns}
    reach = (before["last"] - SLACK).clip(before["began"] + SLACK, before["began"] + RESENT)
    goes_on = (
        (pl.col("visitor") == before["visitor"])
        & ~(pl.col("is_known") & before["is_known"])
        & (began <= reach)
    )
    starts = starts.sort("visitor", "began").with_columns(
        session=(~goes_on.fill_null(False)).cum_sum()
    )
    ended = pl.max("last").over("session")
    return starts.select("visitor", "began", "session", "is_double", ended=ended)


def _crossed(rows: pl.DataFrame) -> pl.DataFrame:
    exits = rows.drop_nulls("end").with_columns(pl.lit(EXIT).alias(CROSSING), time=_END)
    return paired(pl.concat([rows, exits]).unique(["visitor", "place", "time", CROSSING]))


def paired(crossings: pl.DataFrame) -> pl.DataFrame:
    """An entry lasts until its exit. Either of them alone is a sighting of unknown length."""
    # At one moment, leaving comes before entering again.
    rows, way = crossings.sort("visitor", "place", "time", CROSSING), pl.col(CROSSING)
    same = pl.all_horizontal(pl.col("visitor", "place") == pl.col("visitor", "place").shift(-1))
    opens = same & (way == ENTRY) & (way.shift(-1) == EXIT)
    rows = rows.with_columns(end=pl.when(opens).then(_TIME.shift(-1)))
    return rows.filter(_END.shift().is_null())
