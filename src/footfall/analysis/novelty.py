"""Which of a log's rows a history lacks, and from what time they change its results.

A till or a printer stays in one session for months, and is in every export with its old start.
That must not make an update read those months again.
"""

import polars as pl

from footfall.analysis.merging import AS_TEXT, are_among
from footfall.io.paths import scan_parquet
from footfall.io.sessions import ENTRY, EXIT, RESENT, extents, has_marks
from footfall.store.history import History
from footfall.tables import CROSSING, DAY

_NEWEST = 2  # pieces in which a long session's earlier part is looked for
# A row's time, or a day before its session was reported if that is later.
_LATELY = pl.max_horizontal("time", pl.col("reported") - DAY)


def unseen_rows(rows: pl.DataFrame, log: str, earlier: History) -> pl.DataFrame:
    """Those that no piece of the log has. Only pieces of the same days are read."""
    if rows.is_empty() or not earlier.pieces(log):
        return rows
    first, last = rows.select(pl.min("time"), last=pl.max("time")).row(0)
    since = extents(rows).select(_LATELY.min()).item() if has_marks(rows) else first
    for piece in earlier.pieces(log):
        if earlier.index(piece).filter(pl.col("last") >= since, pl.col("first") <= last).height:
            old = scan_parquet(earlier.files[piece]).filter(pl.col("time").is_between(first, last))
            both = pl.concat([rows.with_columns(AS_TEXT), old.collect()], how="diagonal_relaxed")
            rows = rows.filter(~are_among(both[: rows.height], both[rows.height :]))
    return rows


def first_change(rows: pl.DataFrame, earlier: History) -> int | None:
    """No visit that these rows change has ended before this time."""
    times = rows["time"]
    if has_marks(rows) and earlier.pieces("presence"):
        times = pl.concat([_resumed_at(rows, earlier), _entries_left(rows, earlier)])
    first: int | None = times.to_frame().min().item()
    return first


def _resumed_at(rows: pl.DataFrame, earlier: History) -> pl.Series:
    """Each row's time, or for a long session about where the history's part of it ends."""
    new = extents(rows).with_row_index()
    long = new.filter(pl.col("time") < _LATELY).drop("reported")
    if long.is_empty():
        return new["time"]
    theirs = pl.col("visitor").is_in(long["visitor"].unique().implode())
    pieces = (scan_parquet(earlier.files[it]) for it in earlier.pieces("presence")[-_NEWEST:])
    known = pl.concat(extents(piece.filter(theirs).collect()) for piece in pieces)
    known = known.group_by("visitor", since="began").agg(pl.max("reported"))
    is_same = (pl.col("began") - pl.col("since")).abs() <= RESENT
    long = long.join(known, on="visitor").filter(is_same).group_by("index").agg(_LATELY.max())
    return new["time"].scatter(long["index"], long["time"])


def _entries_left(rows: pl.DataFrame, earlier: History) -> pl.Series:
    """The times of the earlier entries to a zone whose exits these rows bring."""
    old, zone = earlier.scan("presence"), ["visitor", "place"]
    if CROSSING not in rows.columns or CROSSING not in old.collect_schema():
        return rows["time"].clear()
    exits = rows.lazy().filter(pl.col(CROSSING) == EXIT).select(*zone, left="time")
    before = old.drop_nulls(CROSSING).join(exits.with_columns(AS_TEXT), on=zone)
    before = before.filter(pl.col("time") < pl.col("left")).sort("time", CROSSING)
    latest = before.unique([*zone, "left"], keep="last").filter(pl.col(CROSSING) == ENTRY)
    return latest.select("time").collect(engine="streaming")["time"]
