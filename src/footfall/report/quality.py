"""How far the figures can be trusted, and how they are defined."""

from collections.abc import Iterator
from datetime import date

import polars as pl

from footfall.report.blocks import Block, Cell, Notes, Table
from footfall.report.facts import Facts
from footfall.report.privacy import head_count
from footfall.tables import MIN_VISITORS
from footfall.traffic.coverage import NO_DATA, SHIFT, SILENT
from footfall.traffic.weeks import MATTERS_TO_THE_VENUE
from footfall.wording import counted, day, listed, percent

_MOST_SENTENCES = 20


def warnings(facts: Facts) -> list[str]:
    """The changes in coverage that a reader must know of before trusting any trend."""
    sentences = [*facts.activity.doubts, *_coverage(facts, major_only=True)]
    return sentences if len(sentences) <= 4 else [*sentences[:3], "Data quality lists more."]


def blocks(facts: Facts) -> Iterator[Block]:
    if "coverage_flags" in facts.tables:
        flagged, told = _coverage(facts, major_only=False), warnings(facts)
        sentences = [sentence for sentence in flagged if sentence not in told]
        if len(sentences) < len(flagged):
            sentences.insert(0, "See “Read with care”, at the top of this page.")
        more = len(sentences) - _MOST_SENTENCES
        yield Notes(
            title="Coverage",
            sentences=sentences[:_MOST_SENTENCES] or ["No silence or sudden shift was found."],
            note=f"The coverage_flags table has {more:,} more." * (more > 0),
        )
    yield Notes(title="Who is counted", sentences=list(_who(facts)))
    yield _rows(facts)
    if facts.manifest["advice"]:
        yield Notes(title="What more data would add", sentences=facts.manifest["advice"])


def _days(first: date, last: date) -> str:
    return f"on {day(first)}" if first == last else f"from {day(first)} to {day(last)}"


def _coverage(facts: Facts, major_only: bool) -> list[str]:
    if "coverage_flags" not in facts.tables or facts.summary["visitors"] < MIN_VISITORS:
        return []
    flags = facts.tables["coverage_flags"]
    volume = "Visits and passes" if facts.summary["passes"] else "Visits"
    sentences = [
        f"{volume} {'rose' if change > 0 else 'fell'} by {percent(abs(change))} around "
        f"{day(first)}. So sudden a shift is more often a change in coverage than in trade, and "
        "comparisons across it are withheld."
        for first, change in flags.filter(flag=SHIFT).select("first_day", "change").rows()
    ]
    silent = _outermost(flags.filter(flag=SILENT), facts)
    if major_only:
        silent = silent.filter(pl.col("share") >= MATTERS_TO_THE_VENUE)
    label = pl.col("place").replace_strict(
        facts.labels, default="a place not named here", return_dtype=pl.String
    )
    spells = silent.group_by("first_day", "last_day", maintain_order=True).agg(label)
    sentences += [
        f"Nothing was heard at {listed(places, most=4)} {_days(first, last)}: a silent sensor, or "
        "a closure. Comparisons across that are withheld."
        for first, last, places in spells.rows()
    ]
    lost = flags.filter(flag=NO_DATA).select("first_day", "last_day").rows()
    days = sum((last - first).days + 1 for first, last in lost)
    if days and (not major_only or days >= 0.05 * facts.tables["daily"].height):
        when = listed((_days(*spell) for spell in lost), most=3)
        sentences.append(
            f"The log is empty on {counted(days, 'day')} that would usually have visits: {when}."
        )
    return sentences


def _outermost(silent: pl.DataFrame, facts: Facts) -> pl.DataFrame:
    """When a whole floor is silent, its parts need no mention."""
    parents = facts.activity.venue.places.select("place", "parent")
    zones = silent.select(parent="place", zone_first="first_day", zone_last="last_day")
    overlaps = (pl.col("zone_first") <= pl.col("last_day")) & (
        pl.col("first_day") <= pl.col("zone_last")
    )
    inner = silent.join(parents, on="place").join(zones, on="parent").filter(overlaps)
    return silent.join(inner, on=["place", "first_day"], how="anti", maintain_order="left")


def _who(facts: Facts) -> Iterator[str]:
    figures, calibration = facts.summary, facts.tables.get("calibration", pl.DataFrame())
    factors = calibration.drop_nulls() if figures["visitors"] >= MIN_VISITORS else pl.DataFrame()
    for row in factors.head(5).rows(named=True):
        yield (
            f"By the door counter, each visit seen {_days(row['first_day'], row['last_day'])} "
            f"stands for {row['people_per_device']:.2f} people. Only figures marked so are scaled."
        )
    if facts.is_of_an_app:
        yield "Counts are of the ids in the app’s interactions."
    elif factors.is_empty() and facts.activity.door_counts is not None:
        yield f"Counts are of {facts.unit}: the door counter covers no time that the log does."
    elif factors.is_empty():
        yield f"Counts are of {facts.unit}, not people: no door counter has calibrated them."
    kinds = {"staff": "staff", "fixed_devices": "fixed devices", "passers_by": "passers-by"}
    if left_out := [f"{head_count(figures[it])} {kinds[it]}" for it in kinds if figures[it]]:
        yield f"Left out are {listed(left_out)}."
    if facts.activity.rules.staff_hours and not figures["staff"]:
        yield "No staff were found."
    share = facts.manifest["randomised_share"]
    if share is None and facts.unit == "devices":
        yield "The ids are not MAC addresses, so the share of randomised addresses is unknown."
    elif share is not None and figures["visitors"] >= MIN_VISITORS:
        yield f"{percent(share)} of MAC addresses are randomised."
    yield "A visitor whose id changes comes back as new, so the return rate is a lower bound."
    if (facts.destinations.head(20)["contested"] > 0.5).any():
        yield (
            "Sensors overlap, so over half the time at some places was also claimed by another. "
            "The table of places gives each one’s share: where it is high, ranks are uncertain."
        )


def _rows(facts: Facts) -> Table:
    accounts = facts.manifest["rows"]
    rows = [
        [Cell(name), *(Cell(f"{n:,}") for n in (it["read"], it["read"] - it["used"], it["used"]))]
        for name, it in accounts.items()
    ]
    notes = [
        f"Not used in {name}: {'; '.join(f'{why}, {n:,}' for why, n in it['not_used'].items())}."
        for name, it in accounts.items()
        if it["not_used"]
    ]
    headers = ["Table", "Read", "Not used", "Used"]
    return Table(title="Rows in and out", headers=headers, rows=rows, note=" ".join(notes))
