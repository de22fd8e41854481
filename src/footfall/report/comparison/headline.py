"""The numbers, sentences and cautions that come first."""

from collections.abc import Callable, Iterator

import polars as pl

from footfall.report.comparison.venues import Venues, amount
from footfall.report.headline import Tile
from footfall.report.times import change_text
from footfall.traffic.coverage import NO_DATA, SHIFT, SILENT
from footfall.wording import counted, day, duration, listed, percent

_NAMED = 4  # venues in a sentence
_EXTREMES: tuple[tuple[str, str, Callable[[float], str]], ...] = (
    ("visits_per_day", "The most visits a day are seen at {} ({}), the fewest at {} ({}).", amount),
    ("dwell_median", "Visits are longest at {} ({}) and shortest at {} ({}).", duration),
    ("return_rate", "Visitors return most to {} ({}) and least to {} ({}).", percent),
    ("capture_rate", "The capture rate is highest at {} ({}) and lowest at {} ({}).", percent),
)
_FLAGGED = {
    SHIFT: "Volume shifted suddenly at {}, which is more often a change in coverage than in trade.",
    SILENT: "A busy sensor was silent for a time at {}, so visits may be undercounted.",
    NO_DATA: "The log is empty on days that would usually have visits at {}. Those do not count.",
}


def period(venues: Venues) -> str:
    if venues.all.is_empty():
        return "No period"
    edges = venues.all.select(pl.min("first_day"), pl.max("last_day")).row(0)
    basis = {
        "shared by all": "the days that all share",
        "shared by most": "the days that most share",
        "asked": "the days asked for",
        "own": "each over its own days",
    }[venues.manifest["period"]["basis"]]
    return f"{' to '.join(dict.fromkeys(map(day, edges)))} · {basis}"


def tiles(venues: Venues) -> Iterator[Tile]:
    for unit, own in venues.by_unit.items():
        at = f"by {unit}, summed over {counted(own.height, 'venue')}"
        yield Tile(amount(float(own["visits_per_day"].sum())), "Visits a day", at)
    if len(people := venues.all["people_per_day"].drop_nulls()):
        at = f"by door counters, summed over {counted(len(people), 'venue')}"
        yield Tile(amount(float(people.sum())), "People a day", at)
    for unit, own in list(venues.by_unit.items())[:1]:
        middle = "the median venue" + f" with {unit}" * venues.are_mixed
        for column, label, text in (
            ("dwell_median", "Typical visit", duration),
            ("return_rate", "Returning", percent),
            ("capture_rate", "Capture rate", percent),
        ):
            if own[column].count() > 1:
                yield Tile(text(own.select(pl.median(column)).item()), label, middle)


def findings(venues: Venues) -> Iterator[str]:
    if venues.all.is_empty():
        yield "No venue can be compared, so this report shows no figures."
    for number, (unit, own) in enumerate(venues.by_unit.items()):
        among = f"Among venues that count {unit}: " * venues.are_mixed
        for column, sentence, text in _EXTREMES[: 1 if number else None]:
            ranked = own.select("venue", column).drop_nulls().sort(column, maintain_order=True)
            if ranked.height > 1:
                (least, low), (most, high) = ranked[[0, -1]].rows()
                if text(low) != text(high):
                    yield among + sentence.format(most, text(high), least, text(low))
    changes = venues.all.drop_nulls("week_change").sort("week_change", "venue")
    if changes.height > 1 and changes["week"].n_unique() == 1:
        (least, low), (most, high) = changes.select("venue", "week_change")[[0, -1]].rows()
        rose = int((changes["week_change"] > 0).sum())
        yield (
            f"In the week of {day(changes['week'][0])}, visits rose at {rose:,} of "
            f"{changes.height:,} venues. The change ran from {change_text(low, None)} at {least} "
            f"to {change_text(high, None)} at {most}."
        )


def warnings(venues: Venues) -> Iterator[str]:
    yield from _of_days(venues)
    if venues.are_mixed:
        kinds = (f"{unit} at {_some(own)}" for unit, own in venues.by_unit.items())
        yield f"Venues count different things, and are ranked apart: {'; '.join(kinds)}."
    if venues.all["visit_gap"].n_unique() > 1:
        gaps = sorted(venues.all.partition_by("visit_gap", as_dict=True).items())
        each = [f"{duration(gap)} at {_some(own)}" for (gap,), own in gaps]
        yield (
            f"The silence that ends a visit differs: {'; '.join(each[:_NAMED])}"
            f"{'; and others' * (len(each) > _NAMED)}. A longer one makes fewer, longer visits. "
            "Set one for all with --visit-gap."
        )
    for flag, sentence in _FLAGGED.items():
        if (flagged := venues.tables["coverage_flags"].filter(flag=flag)).height:
            yield sentence.format(_some(flagged))
    if 0 < (made_up := venues.all.filter("simulated")).height < venues.all.height:
        yield f"The data is simulated for {_some(made_up)}, and not for the others."
    left_out = venues.manifest["left_out"]
    for why in dict.fromkeys(left_out.values()):
        names = (name for name in left_out if left_out[name] == why)
        yield f"Left out ({why}): {listed(names, most=12)}."


def _of_days(venues: Venues) -> Iterator[str]:
    period, table = venues.manifest["period"], venues.all
    if period["basis"] == "own" and table.height > 1:
        yield (
            "The venues share too few days, so each is measured per open day over its own period. "
            "A difference may be one of season."
        )
    elif not venues.have_the_same_days:
        first, last = pl.col("first_day"), pl.col("last_day")
        partial = table.filter((first > first.min()) | (last < last.max()))
        yield f"Only part of the period is logged at {_some(partial)}. Figures are per open day."
    if period["narrowed_by"]:
        yield (
            f"The period is short because of {listed(period['narrowed_by'], most=_NAMED)}. "
            "Choose another with footfall compare --from and --to."
        )


def _some(table: pl.DataFrame) -> str:
    return listed(table["venue"].unique(maintain_order=True), most=_NAMED)
