"""New rows beside those that a history has: adding a file twice must change nothing."""

import polars as pl

from footfall.intent.profiles import describing
from footfall.io.formats.catalog import FORMATS
from footfall.io.paths import scan_parquet
from footfall.io.reader import Table
from footfall.io.sessions import ENTRY, EXIT
from footfall.io.stacking import stacked
from footfall.store.history import History
from footfall.tables import CROSSING, SECOND, RowCounts

_WHOLE = ("places", "sensors")  # a new table takes the old one's place
_KEYS = {"visitors": ["visitor"], "items": ["item"], "labels": ["visitor", "time"]}
_REPLACED = "replaced by a newer row"
_AS_TEXT = pl.col(pl.Enum).cast(pl.String)


def merged(old: pl.DataFrame | None, new: Table, counts: RowCounts) -> pl.DataFrame | None:
    """The table after the new rows have come, or None if that is as it was. Updates `counts`."""
    rows = describing(new.rows) if new.name == "visitors" else new.rows
    if new.name in _WHOLE:
        counts.read, counts.not_used = new.counts.read, dict(new.counts.not_used)
        return None if old is not None and old.equals(rows.with_columns(_AS_TEXT)) else rows
    counts.add(new.counts)
    if old is None:
        return rows
    both = stacked(new.name, [old, rows])
    old, rows = both[: old.height], both[old.height :]
    # A counter's reading for the hour under way is higher in the next export.
    keys = both.drop("entries").columns if new.name == "counts" else _KEYS.get(new.name)
    kept = old
    if keys is not None:
        is_outdated = _are_among(old.select(keys), rows) & ~_are_among(old, rows)
        counts.drop(_REPLACED, int(is_outdated.sum()))
        kept = old.filter(~is_outdated)
    added = rows.filter(~_are_among(rows, kept))
    if new.name == "searches":
        # Whose a search is depends on the addresses known beside it, and its millisecond does not.
        is_exact = added["time"] % SECOND != 0
        added = added.filter(~(is_exact & _are_among(added.select("time", "query"), kept)))
    counts.drop("duplicate", rows.height - added.height)
    return pl.concat([kept, added]) if added.height or kept.height < old.height else None


def is_of_checkins(places: Table) -> bool:
    """A file of check-ins describes only the places in it, and so is no new list of all."""
    formats = (part.sheet.format for part in places.cells.parts) if places.cells else ()
    return any(FORMATS[name].is_checkins for name in formats if name)


def put_before(known: Table, new: Table) -> None:
    """Give `new` all the known places, as they were first described."""
    rows = stacked(new.name, [known.rows, new.rows])
    known_rows, new_rows = rows[: known.rows.height], rows[known.rows.height :]
    added = new_rows.filter(~_are_among(new_rows.select("place"), known_rows))
    new.rows = pl.concat([known_rows, added])
    new.counts = RowCounts(new.rows.height)


def unseen_rows(rows: pl.DataFrame, log: str, earlier: History) -> pl.DataFrame:
    """Those that no piece of the log has. Only pieces that overlap them in time are read."""
    first, last = rows.select(pl.min("time"), last=pl.max("time")).row(0)
    for piece in earlier.pieces(log) if rows.height else ():
        if earlier.index(piece).filter(pl.col("last") >= first, pl.col("first") <= last).height:
            old = scan_parquet(earlier.files[piece]).filter(pl.col("time").is_between(first, last))
            both = pl.concat([rows.with_columns(_AS_TEXT), old.collect()], how="diagonal_relaxed")
            rows = rows.filter(~_are_among(both[: rows.height], both[rows.height :]))
    return rows


def first_change(rows: pl.DataFrame, earlier: History) -> int | None:
    """The time from which new rows of a log have an effect: an exit has one from its entry."""
    times, zone = [rows["time"]], ["visitor", "place"]
    if CROSSING in rows.columns and earlier.pieces("presence"):
        exits = rows.filter(pl.col(CROSSING) == EXIT).select(*zone, left="time")
        old = earlier.scan("presence")
        if exits.height and CROSSING in old.collect_schema():
            before = old.drop_nulls(CROSSING).join(exits.lazy().with_columns(_AS_TEXT), on=zone)
            before = before.filter(pl.col("time") < pl.col("left")).sort("time", CROSSING)
            latest = before.unique([*zone, "left"], keep="last").filter(pl.col(CROSSING) == ENTRY)
            times.append(latest.select("time").collect()["time"])
    first: int | None = pl.concat(times).to_frame().min().item()
    return first


def _are_among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """By the columns of `rows`."""
    numbered = rows.with_row_index("\0")  # no table has a column of that name
    found = numbered.join(others, on=rows.columns, how="semi", nulls_equal=True)["\0"]
    return pl.zeros(rows.height, pl.Boolean, eager=True).scatter(found, True)
