"""Who comes together, and how they differ from those who come alone."""

from collections.abc import Iterator

import polars as pl

from footfall.groups.parties.compare import LARGEST_LISTED
from footfall.report.blocks import Bars, Block, Cell, Grid, Mark, Notes, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, TOO_FEW, hidden_note
from footfall.tables import HOUR
from footfall.wording import duration, percent

_NAMES = {"alone": "Alone", "pair": "Pairs", "larger": "Larger"}
_PLACES = 8


def lead(facts: Facts) -> str:
    if facts.is_of_an_app:
        return ""
    return (
        "Kinds of visitor and of visit, and who comes together. "
        "Only companions whom the log also follows are seen."
    )


def blocks(facts: Facts) -> Iterator[Block]:
    if facts.is_of_an_app:
        return
    if facts.tables["parties"].is_empty():
        yield Notes(title="Party sizes", sentences=["No visits were found to move together."])
        return
    yield _sizes(facts.tables["party_sizes"])
    kinds = facts.tables["company"].filter(ENOUGH)
    if kinds.height > 1:
        yield _compared(kinds)
        yield from _places(facts, kinds["company"].to_list())
        yield from _hours(facts, kinds["company"].to_list())


def _sizes(table: pl.DataFrame) -> Bars:
    shown = table.filter(ENOUGH)
    names = {1: "Alone", 2: "In a pair", LARGEST_LISTED: f"Party of {LARGEST_LISTED} or more"}
    marks = [
        Mark(names.get(size, f"Party of {size}"), share, percent(share))
        for size, share in shown.select("size", "share").rows()
    ]
    note = "Share of visits. "
    return Bars(title="Party sizes", marks=marks, note=note + hidden_note(table, shown))


def _compared(kinds: pl.DataFrame) -> Table:
    figures = {
        "Visits": [f"{visits:,}" for visits in kinds["visits"]],
        "Typical visit": [duration(dwell) if dwell else "–" for dwell in kinds["dwell_median"]],
        "Places a visit": [f"{places:.1f}" for places in kinds["places_mean"]],
    }
    return Table(
        title="Alone and in company",
        headers=["", *(_NAMES[kind] for kind in kinds["company"])],
        rows=[
            [Cell(name), *map(Cell, texts)]
            for name, texts in figures.items()
            if set(texts) != {"–"}
        ],
        note="Larger parties have three or more. " * ("larger" in kinds["company"])
        + "A longer visit gives more evidence of company.",
    )


def _places(facts: Facts, kinds: list[str]) -> Iterator[Block]:
    table = facts.named(facts.tables["company_places"], "place")
    table = table.filter(pl.col("place").is_in(facts.destinations["place"].implode()))
    shares = {
        (kind, place): share
        for kind, place, share in table.select("company", "place", "share").rows()
    }
    favourites = table.sort("share", "place", descending=[True, False])["place"].unique(
        maintain_order=True
    )
    rows = [
        [
            Cell(place),
            *(
                Cell(percent(shares[kind, place]) if (kind, place) in shares else "–")
                for kind in kinds
            ),
        ]
        for place in favourites.head(_PLACES)
    ]
    if rows:
        yield Table(
            title="Favourite places, by company",
            headers=["Place", *(_NAMES[kind] for kind in kinds)],
            rows=rows,
            note=f"Share of their visits. A dash is {TOO_FEW} visitors.",
        )


def _hours(facts: Facts, kinds: list[str]) -> Iterator[Block]:
    table = facts.tables.get("company_hours")
    if table is None or (shown := table.filter(ENOUGH)).is_empty():
        return
    first_hour = facts.activity.calendar.day_start // HOUR
    hours = sorted(set(shown["hour"]), key=lambda hour: (hour - first_hour) % 24)
    shares = {
        (kind, hour): share for kind, hour, share in shown.select("company", "hour", "share").rows()
    }

    def mark(kind: str, hour: int) -> Mark:
        share, label = shares.get((kind, hour)), f"{_NAMES[kind]} {hour:02}:00"
        return Mark(label, share, f"{TOO_FEW} visitors" if share is None else f"{100 * share:.0f}")

    yield Grid(
        title="Hour of arrival, by company",
        headers=[str(hour) for hour in hours],
        rows=[(_NAMES[kind], [mark(kind, hour) for hour in hours]) for kind in kinds],
        note=f"Per cent of their visits, by hour. {hidden_note(table, shown)}",
        wide=len(hours) > 16,
    )
