"""Changes in what the sensors could see, which must not be read as changes in trade."""

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints, ints, run_edges
from footfall.traffic.shared import all_days, once
from footfall.visits.activity import Activity, of_visits
from footfall.visits.attendance import PASSER_BY, STAFF, VISITOR, Attendance, Question
from footfall.visits.counts import visits_by_day
from footfall.visits.tally import tally

SILENT, SHIFT, NO_DATA = "silent sensor", "shift in volume", "no data"

_SURELY_MISSED = 30  # visits that a silence must have lost, far past chance
_TRICKLE = 0.1  # of a place's usual share of visits
_SHIFT_WEEKS = 3
_SHIFT_RATIO = 1.5  # between the quietest week on the high side and the busiest on the low
_ONE_WEEK_RATIO = 2.5
_SCHEMA = pl.Schema(
    {
        "flag": pl.String(),
        "place": pl.Int64(),
        "first_day": pl.Int64(),
        "last_day": pl.Int64(),
        "share": pl.Float64(),
        "change": pl.Float64(),
    }
)


def coverage_flags(activity: Attendance) -> pl.DataFrame:
    """Silent sensors, sudden shifts in volume, and days with no data.

    `share` is the part of all visits that a silent sensor otherwise sees. `change` is a shift's
    size: -0.5 is a fall by half.
    """
    return activity.decoded(coded_flags(activity))


@once
def coded_flags(activity: Attendance) -> pl.DataFrame:
    days = all_days(activity)
    if activity.uncut is not None:
        first, last = pl.col("first_day"), pl.col("last_day")
        touching = coded_flags(activity.uncut).filter(first <= days[-1], last >= days[0])
        clipped = touching.with_columns(
            first.clip(lower_bound=days[0]), last.clip(upper_bound=days[-1])
        )
        return clipped.sort("first_day", "flag", "place")
    origin = int(ints(days)[0])
    counts = visits_by_day(activity, VISITOR, PASSER_BY)
    volume = np.zeros(len(days))
    volume[ints(counts["day"]) - origin] = counts["visits"].to_numpy()
    missing, filled = _days_with_no_data(volume)
    flags = [missing, _shifts(filled), _silences(activity, volume, origin)]
    table = pl.concat([_SCHEMA.to_frame(), *flags], how="diagonal_relaxed").cast(_SCHEMA)
    as_dates = (pl.col("first_day", "last_day") + origin).cast(pl.Date)
    return table.with_columns(as_dates).sort("first_day", "flag", "place")


def outside_unheard(activity: Attendance) -> pl.Series:
    """The days on which a sensor outside was silent, so that passes were missed."""
    silent = coded_flags(activity).filter(flag=SILENT)
    return flagged_days(silent.filter(activity.venue.is_kind("outside")[ints(silent["place"])]))[
        "day"
    ]


def flagged_days(flags: pl.DataFrame) -> pl.DataFrame:
    return flags.with_columns(day=pl.date_ranges("first_day", "last_day")).explode("day")


def _days_with_no_data(volume: Floats) -> tuple[pl.DataFrame, Floats]:
    """Empty stretches that such weekdays seldom are, and the volume with those filled in."""
    weekday = np.arange(len(volume)) % 7
    usual = np.zeros(7)
    for day in range(min(7, len(volume))):
        usual[day] = np.quantile(volume[weekday == day], 0.7)
    edges = run_edges(volume == 0)
    expected = np.add.reduceat(usual[weekday], edges[:-1])
    lost = (volume[edges[:-1]] == 0) & (expected >= _SURELY_MISSED / 2)
    first, last = edges[:-1][lost], edges[1:][lost] - 1
    filled = volume.copy()
    for day in np.flatnonzero(np.repeat(lost, np.diff(edges))).tolist():
        filled[day] = filled[day - 7] if day >= 7 else usual[day]
    return pl.DataFrame({"first_day": first, "last_day": last}).with_columns(
        flag=pl.lit(NO_DATA)
    ), filled


def _shifts(volume: Floats) -> pl.DataFrame:
    """Days before and after which whole weeks lie on two distinct levels."""
    total = np.concatenate([[0], np.cumsum(volume)])
    found = []
    for day in range(7, len(volume) - 6):
        before = -np.diff(total[day::-7][: _SHIFT_WEEKS + 1])
        after = np.diff(total[day::7][: _SHIFT_WEEKS + 1])
        low, high = sorted((before, after), key=np.mean)
        needed = _SHIFT_RATIO if min(len(before), len(after)) > 1 else _ONE_WEEK_RATIO
        gap = high.min() - low.max()
        beyond_chance = gap > 3 * np.sqrt(high.min() + low.max())
        if len(before) + len(after) > 2 and high.min() >= needed * low.max() and beyond_chance:
            suddenness = abs(np.log((after[0] + 1) / (before[0] + 1)))
            found.append((suddenness, day, after.mean() / max(before.mean(), 1) - 1))
    shifts: dict[int, float] = {}
    for _, day, change in sorted(found, reverse=True):
        if all(abs(day - other) >= 14 for other in shifts):
            shifts[day] = change
    rows = [(SHIFT, day, day, change) for day, change in shifts.items()]
    return pl.DataFrame(rows, ["flag", "first_day", "last_day", "change"], orient="row")


def _heard(activity: Activity) -> pl.DataFrame:
    visits = activity.coded_visits.filter(pl.col("kind") != STAFF)
    rows = of_visits(activity.heard.select("visitor", "visit", "place"), visits, "day")
    return tally(rows, "place", "day").select("place", "day", "visits")


def _days_heard(activity: Attendance, volume: Floats, origin: int) -> pl.DataFrame:
    """Visits by place and day, less days with a trickle: a dying sensor still hears a few."""
    heard = activity.measure(_heard).with_columns(pl.col("day").cast(pl.Int64) - origin)
    heard = heard.filter(pl.col("day") >= 0)
    heard = heard.filter(~activity.venue.is_kind("spot")[ints(heard["place"])])
    heard = heard.with_columns(volume=volume[ints(heard["day"])])
    usual = (pl.col("visits") / pl.col("volume")).quantile(0.75).over("place") * pl.col("volume")
    return heard.filter((pl.col("visits") > _TRICKLE * usual) | (usual < _SURELY_MISSED))


def _silences(activity: Attendance, volume: Floats, origin: int) -> pl.DataFrame:
    """Stretches in which a place heard nobody, though the venue's volume says it should have."""
    if activity.rules.checkins or (heard := _days_heard(activity, volume, origin)).is_empty():
        return _SCHEMA.to_frame()
    place, day = ints(heard["place"]), ints(heard["day"])
    opens, closes = (np.clip(edge - origin, -1, len(volume)) for edge in activity.venue.tenancies)
    opens, closes = np.maximum(opens, 0), np.minimum(closes + 1, len(volume))
    edges = run_edges(place)
    # Before a place's first day heard, and after each one up to the next or to the end.
    following = np.append(day[1:], 0)
    following[edges[1:] - 1] = closes[place[edges[:-1]]]
    silent = np.concatenate([place[edges[:-1]], place])
    first = np.concatenate([opens[place[edges[:-1]]], day + 1])
    stop = np.concatenate([day[edges[:-1]], following])
    silent, first, stop = (column[stop > first] for column in (silent, first, stop))

    # By weekday, so that a shop shut on Sundays is not missed on Sundays.
    by_weekday = np.zeros((len(volume) + 1, 7))
    by_weekday[np.arange(len(volume)) + 1, np.arange(len(volume)) % 7] = volume
    by_weekday = by_weekday.cumsum(axis=0)
    seen = np.zeros((len(activity.venue), 7))
    np.add.at(seen, (place, day % 7), heard["visits"].to_numpy())
    during = by_weekday[stop] - by_weekday[first]
    otherwise = by_weekday[closes[silent]] - by_weekday[opens[silent]] - during
    share = _share(seen[silent].sum(axis=1), otherwise.sum(axis=1), 0.0)
    missed = (during * _share(seen[silent], otherwise, share[:, None])).sum(axis=1)
    table = pl.DataFrame(
        {"place": silent, "first_day": first, "last_day": stop - 1, "share": share}
    )
    return table.filter(missed >= _SURELY_MISSED).with_columns(flag=pl.lit(SILENT))


def _share(part: Floats, whole: Floats | Ints, unknown: float | Floats) -> Floats:
    return np.where(whole > 0, np.minimum(part / np.maximum(whole, 1), 1), unknown)


DATED_MEASURES: list[Question] = [(_heard,)]
