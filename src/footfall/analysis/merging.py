"""A new table beside the one that a history has: adding a file twice must change nothing."""

import polars as pl

from footfall.intent.profiles import describing
from footfall.io.formats.catalog import FORMATS
from footfall.io.reader import Table
from footfall.io.stacking import stacked
from footfall.tables import SECOND, RowCounts

_WHOLE = ("places", "sensors")  # a new table takes the old one's place
_KEYS = {"visitors": ["visitor"], "items": ["item"], "labels": ["visitor", "time"]}
_REPLACED = "replaced by a newer row"
AS_TEXT = pl.col(pl.Enum).cast(pl.String)


def merged(old: pl.DataFrame | None, new: Table, counts: RowCounts) -> pl.DataFrame | None:
    """The table after the new rows have come, or None if that is as it was. Updates `counts`."""
    rows = describing(new.rows) if new.name == "visitors" else new.rows
    if new.name in _WHOLE:
        counts.read, counts.not_used = new.counts.read, dict(new.counts.not_used)
        return None if old is not None and old.equals(rows.with_columns(AS_TEXT)) else rows
    counts.add(new.counts)
    if old is None:
        return rows
    both = stacked(new.name, [old, rows])
    old, rows = both[: old.height], both[old.height :]
    # A counter's reading for the hour under way is higher in the next export.
    keys = both.drop("entries").columns if new.name == "counts" else _KEYS.get(new.name)
    kept = old
    if keys is not None:
        is_outdated = are_among(old.select(keys), rows) & ~are_among(old, rows)
        counts.drop(_REPLACED, int(is_outdated.sum()))
        kept = old.filter(~is_outdated)
    added = rows.filter(~are_among(rows, kept))
    if new.name == "searches":
        # Whose a search is depends on the addresses known beside it, and its millisecond does not.
        is_exact = added["time"] % SECOND != 0
        added = added.filter(~(is_exact & are_among(added.select("time", "query"), kept)))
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
    added = new_rows.filter(~are_among(new_rows.select("place"), known_rows))
    new.rows = pl.concat([known_rows, added])
    new.counts = RowCounts(new.rows.height)


def are_among(rows: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """By the columns of `rows`."""
    numbered = rows.with_row_index("\0")  # no table has a column of that name
    found = numbered.join(others, on=rows.columns, how="semi", nulls_equal=True)["\0"]
    return pl.zeros(rows.height, pl.Boolean, eager=True).scatter(found, True)
