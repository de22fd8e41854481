"""The definitions, with this analysis's own thresholds in them."""

from collections.abc import Iterator

from footfall.report.facts import Facts
from footfall.tables import MIN_VISITORS, SECOND
from footfall.visits.kinds import ROUND_THE_CLOCK_HOURS, WINDOW_DAYS, WORKING_DAYS
from footfall.visits.returns import RETURN_DAYS
from footfall.wording import duration


def terms(facts: Facts) -> Iterator[tuple[str, str]]:
    """Only those that this report can use."""
    yield from _of_visits(facts)
    if not facts.is_of_an_app:
        yield from _of_places(facts)
    if facts.tables.keys() & {"next_place_accuracy", "ranking_accuracy"}:
        yield "MRR", "The mean of 1 / rank of the right answer: 1 if it always comes first."
    yield (
        "Privacy",
        f"This page holds no visitor’s id and no figure for fewer than {MIN_VISITORS} visitors. "
        "It does not name places where people live, are treated or pray.",
    )


def _of_visits(facts: Facts) -> Iterator[tuple[str, str]]:
    calendar, gap = facts.activity.calendar, duration(facts.activity.rules.visit_gap)
    rows = "interactions" if facts.is_of_an_app else "rows inside the venue"
    visit = f"A run of one visitor’s {rows}, with no silence over {gap}."
    if hours := facts.manifest["options"]["opening_hours"]:
        visit += f" Visits wholly outside the opening hours ({hours[:200]}) are left out."
    yield "Visit", visit
    if facts.summary["dwell_median"] is not None:
        yield (
            "Dwell",
            "The time from start to end. If not measured it is left out, not taken as zero. "
            "A typical one is the median.",
        )
    if calendar.is_dated:
        hour, minute = divmod(calendar.day_start // SECOND // 60, 60)
        yield "Day", f"A local day, from {hour:02}:{minute:02}. A visit counts on the day it began."
        yield (
            "Returning",
            f"Here on an earlier day within the last {RETURN_DAYS}. "
            f"Unknown in the log’s first {RETURN_DAYS} days.",
        )


def _of_places(facts: Facts) -> Iterator[tuple[str, str]]:
    rules = facts.activity.rules
    yield "Stay", f"One visitor at one place. {_stay_rule(facts)}"
    if (facts.tables["places"]["contested"] > 0).any():
        yield "Contested time", "The share of a place’s time that another place also claimed."
    if rules.staff_hours:
        yield (
            "Staff",
            f"Inside for {rules.staff_hours:g} hours or more on {WORKING_DAYS} days within "
            f"{WINDOW_DAYS} ({WORKING_DAYS - 1} in a log of under a week), and on at least a third "
            "of their days here. Coming often is not enough. The visitors table overrules this.",
        )
        yield (
            "Fixed device",
            f"Seen in {ROUND_THE_CLOCK_HOURS} or more hours of one day, and hardly ever moving.",
        )
    else:
        yield "Staff", "Not looked for in this log, unless the visitors table names them."
    if facts.summary["passes"]:
        yield (
            "Passer-by",
            "Seen outside without coming in. A brief visit is still a visit. "
            "The capture rate is visits over visits and passes.",
        )
    yield "Party", "Visits that move together more than chance explains. Being near is not enough."


def _stay_rule(facts: Facts) -> str:
    rules = facts.activity.rules
    if rules.checkins:
        return "Each check-in is a stay."
    if rules.stop_time is not None:
        return (
            f"It is a stop of {duration(rules.stop_time)} or more within {rules.stop_radius:g} m, "
            f"at the nearest place or else in a square of {rules.spot_size:,g} m."
        )
    return (
        "Each second goes to one place: the deepest zone that claims it, and of those the one "
        f"heard for longest. A move needs a stay of {duration(rules.min_stay)}, or twice that to "
        "go there and back. From a zone to its parent is no move."
    )
