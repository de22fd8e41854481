"""Every option, declared once for Python keywords, command-line flags and footfall.toml."""

import difflib
import math
import re
import zoneinfo
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from datetime import date, timedelta
from typing import Any, Self

from footfall.errors import InputError
from footfall.tables import EXPORTS, PLAIN
from footfall.wording import listed, quoted

_UNIT_SECONDS = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_LARGEST = 1e10  # in microseconds this still fits a 64-bit integer


def flag(name: str) -> str:
    """
    >>> flag("visit_gap"), flag("from_")
    ('--visit-gap', '--from')
    """
    return "--" + name.rstrip("_").replace("_", "-")


def amount(value: Any) -> float:
    """A finite number that is not negative."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number <= _LARGEST:
        raise ValueError("give a number from 0 to 10,000,000,000")
    return number


def share(value: Any) -> float:
    try:
        number = amount(value)
    except ValueError:
        number = 0
    if not 0 < number <= 1:
        raise ValueError("give a number above 0, and at most 1")
    return number


def whole_number(value: Any) -> int:
    if not str(value).isdecimal() or not 1 <= int(value) <= _LARGEST:
        raise ValueError("give a whole number, 1 or above")
    return int(value)


def seconds(value: Any) -> float:
    """
    >>> seconds("90s"), seconds("1.5h"), seconds(30)
    (90.0, 5400.0, 30.0)
    """
    if isinstance(value, timedelta):
        return amount(value.total_seconds())
    parts = re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?) ?([a-z]*)", str(value).strip().lower())
    if not parts or parts[2] not in _UNIT_SECONDS:
        raise ValueError("give seconds, or a duration such as 90s, 30m or 2h")
    return amount(float(parts[1]) * _UNIT_SECONDS[parts[2]])


def time_of_day(value: Any) -> float:
    """
    >>> time_of_day("04:30"), time_of_day(4)
    (16200.0, 14400.0)
    """
    parts = re.fullmatch(r"([01]?\d|2[0-4])(?::([0-5]\d)(?::00)?)?", str(value).strip())
    if not parts:
        raise ValueError("give a time of day such as 04:00")
    return int(parts[1]) * 3600.0 + int(parts[2] or 0) * 60


def one_of(*choices: str) -> Callable[[Any], str]:
    def parse(value: Any) -> str:
        if str(value).lower() not in choices:
            raise ValueError(f"choose {listed(choices, 'or')}")
        return str(value).lower()

    return parse


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("give true or false")
    return value


def as_unicode(value: Any) -> str:
    """In an ASCII locale, arguments and file names arrive with their other bytes escaped."""
    return str(value).encode(errors="surrogateescape").decode(errors="replace")


def moment(value: Any) -> str:
    return value.isoformat() if isinstance(value, date) else str(value).strip()


def _clock_text(value: Any) -> str:
    time_of_day(value)
    return str(value)


def _retention(value: Any) -> float:
    # A bare 90 is seconds, as in every duration, and would delete everything.
    if (length := seconds(value)) < _UNIT_SECONDS["h"]:
        raise ValueError("give an hour or more, with its unit, such as 90d")
    return length


def _zone(value: Any) -> str:
    zones = {zone.lower(): zone for zone in zoneinfo.available_timezones() - {"localtime"}}
    wanted = str(value).strip().lower().replace(" ", "_")
    if wanted in zones:
        return zones[wanted]
    near = [zone for zone in sorted(zones) if zone.endswith("/" + wanted)]
    near = near or difflib.get_close_matches(wanted, zones, n=1)
    raise ValueError(f"give a zone such as {zones[near[0]] if near else 'Europe/Paris'}")


def paths(value: Any) -> list[str]:
    return [str(path) for path in (value if isinstance(value, list | tuple) else [value])]


def column_map(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {str(role).strip().lower(): str(header) for role, header in value.items()}
    pairs = [
        as_unicode(pair).partition("=") for pair in (value if isinstance(value, list) else [value])
    ]
    if not all(role and header for role, _, header in pairs):
        raise ValueError("write role=header, such as visitor=wifi_id")
    return {role.strip().lower(): header for role, _, header in pairs}


def option(parse: Callable[[Any], Any], metavar: str, about: str, default: Any = None) -> Any:
    return field(default=default, metadata={"parse": parse, "metavar": metavar, "about": about})


def on_off(about: str) -> Any:
    return option(switch, "", about, default=False)


def choice(about: str, default: str, *others: str) -> Any:
    return option(one_of(default, *others), "|".join([default, *others]), about, default)


def not_valid(name: str, value: Any, remedy: str) -> InputError:
    return InputError(f"{flag(name)} {quoted(value)} is not valid: {remedy}.")


def parsed(name: str, value: Any, parse: Callable[[Any], Any]) -> Any:
    """Parse one option's value, and name the option if that fails."""
    try:
        return parse(value)
    except ValueError as problem:
        raise not_valid(name, value, str(problem)) from None


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How files are understood."""

    format: str | None = option(
        one_of(*EXPORTS, PLAIN),
        "NAME",
        f"The export's format: {listed((*EXPORTS, PLAIN), 'or')}. Default: from its content.",
    )
    column: dict[str, str] | None = option(
        column_map, "ROLE=HEADER", "Name a column: visitor=wifi_id, time=Date+Hour. Repeatable."
    )
    timezone: str | None = option(
        _zone, "ZONE", "The venue's time zone, such as Asia/Seoul. Default: from coordinates."
    )
    database_timezone: str | None = option(
        _zone, "ZONE", "The zone of a radacct dump's times, such as UTC. Default: the venue's."
    )
    floor_name: list[str] | None = option(
        paths, "OLD=NEW", "Rename a floor, such as a vendor's map to the plan's. Repeatable."
    )
    day_first: bool = on_off("Read 01/02/2026 as 1 February.")
    month_first: bool = on_off("Read 01/02/2026 as 2 January.")
    decimal: str | None = option(
        one_of("point", "comma"), "point|comma", "The decimal mark, where 1,234 could be either."
    )
    time_unit: str | None = option(
        one_of("s", "ms", "us", "ns", "days"),
        "UNIT",
        "What a number in a time column counts: s, ms, us, ns, or a spreadsheet's days.",
    )
    skip_bad_rows: bool = on_off("Count and skip rows with unreadable values instead of stopping.")

    def __post_init__(self) -> None:
        if self.day_first and self.month_first:
            raise InputError("--day-first and --month-first contradict each other: give one.")
        for pair in self.floor_name or ():
            if not re.fullmatch(r".*\S.*=.*\S.*", pair):
                raise not_valid("floor_name", pair, "write OLD=NEW")

    @classmethod
    def of(cls, given: Mapping[str, Any], settings: Mapping[str, Any] | None = None) -> Self:
        """Check and parse options by name, over those of a footfall.toml. None means not given."""
        return cls(**cls.given(given, settings))

    @classmethod
    def given(cls, given: Mapping[str, Any], settings: Mapping[str, Any] | None) -> dict[str, Any]:
        """As `of`, but only the values that were given."""
        own = {option.name for option in fields(cls)}
        try:
            saved = _parse_all(settings or {}, _Settings)
        except InputError as problem:
            raise InputError(f"footfall.toml: {problem}") from None
        values = _parse_all(given, cls)
        if "column" in saved:
            values["column"] = saved["column"] | values.get("column", {})
        return {name: value for name, value in saved.items() if name in own} | values


def _parse_all(given: Mapping[str, Any], options: type[ReadOptions]) -> dict[str, Any]:
    known = {option.name.rstrip("_"): option for option in fields(options)}
    values = {}
    for key, value in given.items():
        name = key.strip().lower().replace("-", "_").rstrip("_")
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            remedy = f"Did you mean {near[0]}?" if near else f"There are {', '.join(known)}."
            raise InputError(f"There is no option {quoted(key)}. {remedy}")
        if value is not None:
            values[known[name].name] = parsed(name, value, known[name].metadata["parse"])
    return values


@dataclass(frozen=True, kw_only=True)
class StayOptions(ReadOptions):
    """How rows become visits and stays."""

    checkins: bool = on_off("Keep each row as a stay, as check-ins are.")
    visit_gap: float | None = option(
        seconds,
        "DURATION",
        "The silence that ends a visit. Default: 30m, or more for a sparse log.",
    )
    min_stay: float = option(seconds, "DURATION", "The shortest stay that counts as a move.", 30.0)
    stop_radius: float | None = option(
        amount, "METRES", "How far someone may drift in a stop. Default: from noise and extent."
    )
    staff_hours: float = option(
        amount, "HOURS", "Hours inside that make a working day. 0 turns staff detection off.", 4.0
    )


@dataclass(frozen=True, kw_only=True)
class VisitOptions(StayOptions):
    """Which visits count, and on which day."""

    from_: str | None = option(moment, "TIME", "The first day or time to count.")
    to: str | None = option(moment, "TIME", "The last day to count, or the time to stop at.")
    opening_hours: str | None = option(
        str, "SCHEDULE", "Leave out visits while closed: 'Mo-Sa 09:00-21:00; Su 11:00-18:00'."
    )
    day_start: str | None = option(
        _clock_text, "HH:MM", "When a business day begins. Default: midnight, or a later closing."
    )


@dataclass(frozen=True, kw_only=True)
class SearchOptions(ReadOptions):
    """How searches are matched to what a venue offers."""

    encoder: str | None = option(
        str, "NAME", "tfidf, or an ONNX model's name or folder. Default: Xenova/all-MiniLM-L6-v2."
    )
    taxonomy: list[str] | None = option(
        paths, "FILE", "A category graph to use beside the built-in one. Repeatable."
    )
    category_links: str | None = option(
        str, "FILE", "Corrections to how the venue's categories and shops are understood."
    )


@dataclass(frozen=True, kw_only=True)
class IntentOptions(VisitOptions, SearchOptions):
    """Which visits intent is judged on."""

    complete_visits: bool = on_off("Only visits from entrance to entrance over 3 or more places.")


@dataclass(frozen=True, kw_only=True)
class ContextOptions(ReadOptions):
    """What live ranking may know of an interaction."""

    context: list[str] | None = option(
        paths,
        "COLUMN",
        "A column of interactions that is context. Repeatable. "
        "Default: all that do not describe the item.",
    )


@dataclass(frozen=True, kw_only=True)
class PrivacyOptions(ReadOptions):
    """How visitors are named in a folder, and who is left out of it."""

    keep_ids: bool = on_off("Store visitor ids as they are, not as keyed hashes.")
    hash_scope: str | None = option(
        as_unicode, "NAME", "Give the same hashes as every folder with this name and key."
    )
    like: str | None = option(
        str, "DIR", "Give the same hashes as this analysis or import, and leave out whom it does."
    )
    opt_out: list[str] | None = option(
        paths, "FILE", "A list of ids to leave out, now and later. Repeatable."
    )


@dataclass(frozen=True, kw_only=True)
class AnalysisOptions(VisitOptions, SearchOptions, ContextOptions, PrivacyOptions):
    """What the analysis folder and its report hold."""

    name: str | None = option(as_unicode, "TEXT", "The venue's name in the report.")
    simulated: bool = on_off("Say in the report that the data is simulated.")
    retention: float | None = option(
        _retention, "DURATION", "Delete rows once they are this old, such as 90d. Default: never."
    )


FIXED_OPTIONS = ("timezone", "keep_ids", "hash_scope", "like")  # that no update can change


@dataclass(frozen=True, kw_only=True)
class TrackOptions(ReadOptions):
    """How positions are cleaned."""

    smooth: bool = on_off("Smooth positions with a Kalman filter.")
    simplify: float | None = option(
        amount, "METRES", "Leave out fixes, moving no position at any time by more than this."
    )
    simplifier: str = choice(
        "How to simplify: in a batch, or online.", "douglas-peucker", "opening-window"
    )
    max_gap: float | None = option(
        seconds, "DURATION", "A visitor is untraceable between fixes farther apart than this."
    )


@dataclass(frozen=True, kw_only=True)
class GroupOptions(TrackOptions):
    """What a valid group is, and how groups are found."""

    max_distance: float | None = option(amount, "METRES", "Every two members are within this.")
    min_duration: float | None = option(seconds, "DURATION", "The shortest closeness that counts.")
    min_weight: float | None = option(share, "SHARE", "The least share of time spent close.")
    model: str = choice("Straight lines between fixes, or a regular grid.", "trajectory", "ticks")
    gaps: str = choice("What untraceable time counts as.", "proportional", "pessimistic", "linear")
    tick: float | None = option(seconds, "DURATION", "The grid's step. Default: the smallest step.")
    keep: str = choice("Which valid groups to list.", "maximal", "closed", "all")
    algorithm: str = choice("Depth first, or by level.", "vg-growth", "tvg-growth", "agp", "atgp")
    pruning: str = choice("How distant pairs are ruled out.", "probe", "cuboid", "sphere", "none")
    max_groups: int | None = option(
        whole_number, "N", "Refuse to list more. Default: 100,000 more than the valid pairs."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.model == "trajectory" and self.tick is not None:
            raise InputError("--tick is for the tick model. Add --model ticks.")
        if self.tick == 0:
            raise InputError("--tick 0 is not valid: give a length of time above zero.")
        if self.model == "ticks" and self.gaps == "linear":
            raise InputError("--gaps is for the trajectory model. Leave it out, or --model ticks.")
        if self.model == "ticks" and self.simplify is not None:
            raise InputError("--simplify would empty ticks. Leave it out, or --model ticks.")


@dataclass(frozen=True, kw_only=True)
class _Settings(AnalysisOptions, GroupOptions):
    """All that a footfall.toml may hold."""
