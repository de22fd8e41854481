"""`inspect`: how files are understood, before any long run. It shows no visitor's id."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from footfall.importing.sources import Paths, as_paths, read_tables, settings_of, settle_tables
from footfall.io.clock import Clock
from footfall.io.formats.catalog import FORMATS
from footfall.io.reader import Reader, Table
from footfall.options import ReadOptions
from footfall.tables import LOGS, SCHEMAS
from footfall.wording import listed

_Fact = tuple[str, str]
_DISTINCT = ("visitor", "place", "floor", "item")


def inspect(sources: Paths, **options: Any) -> pl.DataFrame:
    """Rows of table, fact and value. Bad rows are counted here, and do not stop it."""
    paths = as_paths(sources)
    chosen = ReadOptions.of(options, settings_of(paths))
    reader = Reader(replace(chosen, skip_bad_rows=True))
    tables = read_tables(paths, reader)
    layouts = [list(_layout(table)) for table in tables]
    has_instants = any(table.has_instants for table in tables)
    clock = settle_tables(tables, reader)
    zone = _zone(clock, chosen, has_instants)
    facts = [
        (table.name, *fact)
        for table, layout in zip(tables, layouts, strict=True)
        for fact in (*layout, *_content(table, clock, zone), *_gaps(table, tables, chosen))
    ]
    return pl.DataFrame(facts, ["table", "fact", "value"], orient="row")


def _layout(table: Table) -> Iterator[_Fact]:
    assert table.cells is not None
    yield "source", table.origin
    for part in {part.sheet.format: part for part in reversed(table.cells.parts)}.values():
        if kind := FORMATS.get(part.sheet.format or ""):
            yield "format", f"{kind.name} ({kind.title})"
            yield "columns", kind.fields
            continue
        yield "format", "table"
        yield "columns", ", ".join(f"{role}={it.header}" for role, it in part.columns.items())
        if part.other_headers and not SCHEMAS[table.name].keeps_other_columns:
            yield "columns not used", listed(part.other_headers)


def _zone(clock: Clock, options: ReadOptions, has_instants: bool) -> str:
    if clock.elapsed:
        return "none: times are seconds since a recording began"
    if clock.zone is None:
        return "none: times are read as the venue's wall clock"
    if clock.zone == "UTC" and options.timezone is None:
        return "unknown, so shown in UTC: analyze will need --timezone"
    read_as = "times are absolute" if has_instants else "times are on its wall clock"
    return f"{clock.zone} ({read_as})"


def _content(table: Table, clock: Clock, zone: str) -> Iterator[_Fact]:
    rows, counts = table.rows, table.counts
    if "time" in rows.columns and rows.height:
        last = pl.max_horizontal(pl.col("^(time|end)$").max())
        span = rows.select(first=clock.typed(pl.col("time").min()), last=clock.typed(last))
        yield "time zone", zone
        yield "span", " to ".join(map(str, span.row(0)))
    yield "rows read", f"{counts.read:,}"
    yield "rows used", f"{counts.used:,}"
    for reason, number in counts.not_used.items():
        yield f"not used: {reason}", f"{number:,}"
    for role in _DISTINCT:
        if role in rows.columns and role in SCHEMAS[table.name].roles:
            yield f"{role}s", f"{rows[role].drop_nulls().n_unique():,}"


def _gaps(table: Table, tables: Sequence[Table], options: ReadOptions) -> Iterator[_Fact]:
    """What is missing, and what that costs."""
    rows, names = table.rows, {each.name for each in tables if each.rows.height}
    has_log = not names.isdisjoint(LOGS)
    is_bad = any(why.startswith(("unreadable", "cells past")) for why in table.counts.not_used)
    no_end = rows["end"].null_count() if "end" in rows.columns else rows.height
    is_log = table.name in LOGS and rows.height > 0
    gaps = {
        "--skip-bad-rows: other commands stop at an unreadable row": (
            is_bad and not options.skip_bad_rows
        ),
        f"an end for {no_end:,} of its rows, whose dwell is not measured": (
            table.name == "presence" and no_end > 0
        ),
        "places or sensors, which give names, categories and what is outside": (
            is_log and names.isdisjoint(("places", "sensors"))
        ),
        "a log of presence or positions, for visits": not has_log and table is tables[0],
        "links: none of these visitors is in the log, so no search meets a visit": (
            table.name == "searches" and has_log and "links" not in names and _apart(table, tables)
        ),
    }
    return (("missing", gap) for gap, applies in gaps.items() if applies)


def _apart(table: Table, tables: Sequence[Table]) -> bool:
    def visitors(each: Table) -> pl.Series:
        return each.rows["visitor"].unique().cast(pl.String)

    devices = pl.concat(visitors(each) for each in tables if each.name in LOGS)
    return table.rows.height > 0 and not visitors(table).is_in(devices.implode()).any()
