"""A workbook for each tenant, under the same privacy rules as the report."""

import re
from collections.abc import Container, Mapping
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from footfall import progress
from footfall.errors import InputError
from footfall.io.output import add_text_sheet
from footfall.options import as_unicode
from footfall.report.headline import shown_weeks
from footfall.report.privacy import ENOUGH, hidden_note, with_labels
from footfall.store.folders import EXPORT
from footfall.tables import MIN_VISITORS
from footfall.visits.rules import APP_USERS, unit_of
from footfall.wording import quoted

_PERCENTAGES = ("week change", "year change")
_NEIGHBOURS = 25


def write_workbooks(
    tables: Mapping[str, pl.DataFrame], manifest: Mapping[str, Any], out: Path, tenant: str | None
) -> pl.DataFrame:
    if (unit := unit_of(manifest)) == APP_USERS:
        raise InputError("This analysis has no places. Analyse a presence or positions table too.")
    places = with_labels(tables["places"])
    labels = dict(places.select("place", "label").rows())
    tenants = places.filter(ENOUGH, kind="place")
    if tenant is None:  # a sensor within a shop is in that shop's figures
        parts = tables["sensor_coverage"].select(place="sensor", parent="place")
        tenants = tenants.join(parts, on=parts.columns, how="anti", maintain_order="left")
    else:
        tenants = tenants.filter(
            (pl.col("place") == tenant) | (pl.col("name").str.to_lowercase() == tenant.lower())
        )
    if tenants.is_empty():
        wanted = "No place" if tenant is None else f"No place with the id or name {quoted(tenant)}"
        raise InputError(
            f"{wanted} has {MIN_VISITORS} visitors and may be named. The report lists them."
        )
    sheets = _sheets_by_place(tables, labels)
    files: dict[str, str] = {}
    with EXPORT.writing(out, {}, adding=tenant is not None) as draft:
        for done, place in enumerate(tenants.rows(named=True)):
            progress.step("Writing workbooks", done, tenants.height)
            name = _file_name(place["label"], files)
            files[name] = place["place"]
            own = {
                title: parts[(place["place"],)]
                for title, parts in sheets.items()
                if (place["place"],) in parts
            }
            _write(draft / name, place, own, manifest, unit)
    return pl.DataFrame(
        {"place": list(files.values()), "file": [as_unicode(out / name) for name in files]}
    )


def _file_name(label: str, taken: Container[str]) -> str:
    stem = re.sub(r"\W+", "-", label).strip("-")[:50].lower() or "place"
    stem += "-" * bool(re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem))  # devices on Windows
    names = (f"{stem}-{number}.xlsx" if number > 1 else f"{stem}.xlsx" for number in count(1))
    return next(name for name in names if name not in taken)


def _sheets_by_place(
    tables: Mapping[str, pl.DataFrame], labels: dict[str, str]
) -> dict[str, dict[tuple[Any, ...], pl.DataFrame]]:
    flows, pairs = tables["flows"], tables["together"]
    both_ways = pl.concat(
        [pairs, pairs.rename({"place": "other", "other": "place"})], how="diagonal"
    )
    titles = {"Days": "place_days", "Weeks": "place_weeks", "Hours": "place_hours"}
    sheets = {title: tables[name] for title, name in titles.items() if name in tables} | {
        "Came from": flows.select(
            place="destination", other="origin", visits="visits", visitors="visitors"
        ),
        "Went to": flows.select("visits", "visitors", place="origin", other="destination"),
        "Also visited": both_ways.sort("visits", "other", descending=[True, False]),
    }
    label = pl.col("other").replace_strict(labels, default=None, return_dtype=pl.String)
    for title, table in sheets.items():
        if "other" in table.columns:
            sheets[title] = table.select(label, pl.exclude("other")).drop_nulls("other")
    return {
        title: table.partition_by("place", as_dict=True, include_key=False)
        for title, table in sheets.items()
    }


def _write(
    path: Path,
    place: dict[str, Any],
    sheets: dict[str, pl.DataFrame],
    manifest: Mapping[str, Any],
    unit: str,
) -> None:
    dwell = place["dwell_median"]
    lines = [
        (place["label"], None),
        ("Venue", manifest["name"] + " (simulated)" * manifest["options"]["simulated"]),
        ("Period", " to ".join(str(time)[:10] for time in manifest["span"])),
        (f"Visits ({unit}, not people)", place["visits"]),
        (f"Visitors ({unit})", place["visitors"]),
        ("Share of the venue's visits, %", place["share"] and round(100 * place["share"], 1)),
        ("Visits a day", place["visits_per_day"] and round(place["visits_per_day"], 1)),
        ("Typical dwell, minutes", dwell and round(dwell / 60, 1)),
        (f"Rows with fewer than {MIN_VISITORS} visitors are left out.", None),
        *(
            (title, note)
            for title, table in sheets.items()
            if (note := hidden_note(table, table.filter(ENOUGH)))
        ),
    ]
    with xlsxwriter.Workbook(path) as workbook:
        summary, bold = add_text_sheet(workbook, "Summary"), workbook.add_format({"bold": True})
        summary.set_column(0, 1, 42, workbook.add_format({"align": "left"}))
        for number, line in enumerate(lines):
            for column, value in enumerate(line):
                summary.write(number, column, value, None if number else bold)
        for title, table in sheets.items():
            _write_sheet(
                workbook, title, shown_weeks(table) if title == "Weeks" else table.filter(ENOUGH)
            )


def _write_sheet(workbook: Any, title: str, table: pl.DataFrame) -> None:
    if "dwell_total" in table.columns:
        table = table.with_columns(dwell_total=pl.col("dwell_total") / 3600).rename(
            {"dwell_total": "hours_spent"}
        )
    if "other" in table.columns:
        table = table.rename({"other": "place"}).head(_NEIGHBOURS)
    table = table.select(column for column in table if column.count()).rename(
        lambda name: name.replace("_", " ")
    )
    if table.is_empty():
        return
    sheet = add_text_sheet(workbook, title)
    formats: Any = {name: "0%" for name in _PERCENTAGES if name in table.columns}
    table.write_excel(
        workbook,
        sheet,
        column_formats=formats,
        float_precision=1,
        autofit=True,
        table_style="Table Style Light 1",
    )
