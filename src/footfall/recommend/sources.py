"""From interactions, or from stays at shops, to one kind of log."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import VISIT_TABLES, Inputs, read_inputs, read_table
from footfall.interactions import account_for, find_interactions, people, read_interactions
from footfall.io.folder import LOG, find_tables, read_settings
from footfall.io.ids import categories
from footfall.io.order import sorted_distinct
from footfall.io.reader import Reader, Table
from footfall.io.sheet import Source
from footfall.kernels import ints
from footfall.recommend.catalogue import Catalogue
from footfall.recommend.knowledge import FACTS, spelled_alike
from footfall.recommend.options import RecommendOptions
from footfall.recommend.rows import Rows, as_rows, shuffle_keys, tie_breaks
from footfall.recommend.shops import described_limits, is_shop, item_limits, shop_facts
from footfall.tables import LOGS, SCHEMAS, SECOND
from footfall.venue.venue import Venue
from footfall.visits.activity import Activity
from footfall.visits.calendar import Calendar
from footfall.visits.find import build_activity
from footfall.visits.rules import USUAL_GAP
from footfall.wording import duration

TABLES = ("items", "places", "sensors", "visitors", "links")
_LARGEST_RATING = 10**12
_Options = TypeVar("_Options", bound=RecommendOptions)


class NothingToLearnError(InputError):
    """The log is readable, but too little happens in it."""


@dataclass(frozen=True, eq=False)
class Log:
    """`frame` has visitor, time, end, item and rating, in order. An item is its code.

    Linked ids are one visitor there.
    """

    frame: pl.DataFrame
    catalogue: Catalogue
    reading: dict[str, Any]  # the options that read another log alike
    named: pl.DataFrame  # each id as logged, and the `visitor` that it is
    venue: Venue | None = None  # of shops

    @property
    def visitor_ids(self) -> pl.Series:
        """By position in `rows`."""
        return self.frame["visitor"].unique(maintain_order=True).cast(pl.String)

    @property
    def ids(self) -> pl.DataFrame:
        """visitor, as logged; and person, a position in `rows`, or past them for one with none."""
        visitor = self.named["visitor"].cast(pl.String)
        order = pl.Enum(pl.concat([self.visitor_ids, visitor]).unique(maintain_order=True))
        person = visitor.cast(order).to_physical().cast(pl.Int64)
        return self.named.select(visitor=pl.col("id").cast(pl.String), person=person)

    @property
    def until(self) -> int:
        return int(ints(self.frame["time"]).max())

    def rows(self, coded_by: Catalogue | None = None) -> Rows:
        """With the items' codes in another catalogue, if one is given."""
        visitor, time, end, item = (ints(self.frame[n]) for n in ("visitor", "time", "end", "item"))
        item = item if coded_by is None else coded_by.codes_of(self.catalogue.met)[item]
        gap = self.reading["visit_gap"] * SECOND
        return as_rows(visitor, time, end, item, self.frame["rating"].to_numpy(), round(gap))


def read_log(
    source: Source | Activity,
    keywords: Mapping[str, Any],
    kind: type[_Options],
    reading: Mapping[str, Any] | None = None,
    venue: Venue | None = None,
) -> tuple[Log, _Options]:
    """The keywords are tables and options. `reading` and `venue` are a trained model's."""
    tables = {name: keywords[name] for name in TABLES if keywords.get(name) is not None}
    given = {name: value for name, value in keywords.items() if name not in TABLES}
    given = dict(reading or {}) | {
        name: value for name, value in given.items() if value is not None
    }
    if not isinstance(source, Activity):
        options = kind.of(given, read_settings(source))
        return _read(source, tables, options, venue), options
    if tables.keys() - {"items"} or given.get("suggest") == "items":
        raise InputError("An Activity is already read, and holds only shops. Give the log itself.")
    options, items = kind.of(given), tables.get("items")
    facts = facts_of(None if items is None else read_table(items, "items"))
    return shop_log(source, facts), options


def _read(
    source: Source, tables: dict[str, Any], options: RecommendOptions, venue: Venue | None
) -> Log:
    found = find_tables(source) if options.suggest == "shops" else find_interactions(source, LOGS)
    found |= tables
    if (options.suggest or _what_it_holds(found, options)) == "shops":
        return _read_shops(found, options, venue)
    inputs = read_interactions(source, found, ("items", "places", "links"), options)
    rows = _in_period(inputs.tables["interactions"], Calendar.of(inputs.clock, options))
    return item_log(rows, inputs, options)


def _what_it_holds(sources: dict[str, Any], options: RecommendOptions) -> str:
    """A log with no name is known by its columns."""
    if "interactions" in sources or LOG not in sources:
        return "items" if "interactions" in sources else "shops"
    reader, schemas = Reader(options), [SCHEMAS[name] for name in ("interactions", *LOGS)]
    finder, sheets = reader.finder, reader.sheets(sources[LOG], *schemas)
    kinds = {finder.match(each.origin, each.headers, schemas)[0].name for each in islice(sheets, 1)}
    return "shops" if kinds.intersection(LOGS) else "items"


def _read_shops(sources: dict[str, Any], options: RecommendOptions, venue: Venue | None) -> Log:
    wanted = {name: source for name, source in sources.items() if name in (*VISIT_TABLES, "items")}
    by_the_clock = bool(options.opening_hours or options.from_ or options.to)
    known = None if "places" in wanted else venue
    inputs = read_inputs(wanted, options, needs_zone=by_the_clock, venue=known)
    return shop_log(build_activity(inputs, options), facts_of(inputs.rows("items")))


def _in_period(log: Table, calendar: Calendar) -> pl.DataFrame:
    rows, time = log.rows, pl.col("time")
    since, until = calendar.since, calendar.until
    rows = rows if since is None else rows.filter(time >= since)
    rows = rows if until is None else rows.filter(time < until)
    log.counts.drop("a time outside --from and --to", log.rows.height - rows.height)
    account_for(log)
    return rows


def facts_of(items: pl.DataFrame | None) -> pl.DataFrame:
    if items is None:
        return FACTS.to_frame()
    facts = items.select(FACTS.names()).cast(FACTS)
    if facts.is_empty():
        progress.note("The items table has no row with an item, an attribute and a value.")
    return spelled_alike(facts)


def item_log(rows: pl.DataFrame, inputs: Inputs, options: RecommendOptions) -> Log:
    """From the interactions that count."""
    gap, facts = options.visit_gap, facts_of(inputs.rows("items"))
    if gap is None:
        gap = USUAL_GAP
        progress.note(f"A visit's interactions end after {duration(gap)} of silence (--visit-gap).")
    if "rating" in rows.columns and (rows["rating"].abs() > _LARGEST_RATING).any():
        raise InputError(f"A rating is over {_LARGEST_RATING:,}. Mend it, or leave the column out.")
    named = rows.select(id=pl.col("visitor").unique().sort()).with_columns(visitor="id")
    if (links := inputs.rows("links")) is not None:
        behind = people(links, rows["visitor"])
        rows, named = (each.with_columns(visitor=behind(each["visitor"])) for each in (rows, named))
    frame, met = _in_order(rows.with_columns(end="time"), categories(rows["item"]))
    if facts.height and not facts["item"].is_in(met).any():
        progress.note("The items table describes none of the log's items. Check that ids match.")
    limits = pl.concat(
        [item_limits(met, facts, inputs.venue, inputs.clock), described_limits(facts)]
    )
    reading = {"suggest": "items", "visit_gap": gap, "timezone": inputs.clock.zone}
    return Log(frame, Catalogue(met, facts, limits), reading, named)


def shop_log(activity: Activity, facts: pl.DataFrame) -> Log:
    venue, rules, clock = activity.venue, activity.rules, activity.calendar.clock
    shops = is_shop(venue)
    stays = activity.routes.filter(shops[ints(activity.routes["place"])])
    if stays.is_empty():
        raise NothingToLearnError(
            "The log has no stays at shops or other places. Check --min-stay and the places table."
        )
    ids = activity.visitor_ids.cast(pl.Enum(activity.visitor_ids))
    visitor = ids.gather(stays["visitor"]).alias("visitor")
    stays = stays.select(visitor, "end", time="start", item="place")
    frame, met = _in_order(stays, venue.places["place"])
    facts = pl.concat([shop_facts(venue, shops), facts])
    limits = item_limits(venue.places["place"].to_list(), FACTS.to_frame(), venue, clock)
    reading = {name: getattr(rules, name) for name in ("checkins", "visit_gap", "min_stay")}
    reading |= {"suggest": "shops", "timezone": clock.zone}
    counted = ids.gather(activity.counted_visits["visitor"].unique().sort())  # in a shop or not
    named = pl.DataFrame({"id": counted, "visitor": counted})
    return Log(frame, Catalogue(met, facts, limits), reading, named, venue)


def _in_order(rows: pl.DataFrame, ids: pl.Series) -> tuple[pl.DataFrame, list[str]]:
    """The rows sorted and without repeats, and the items that they hold, coded afresh."""
    item = ints(rows["item"])
    is_met = np.bincount(item, minlength=len(ids)) > 0
    met = ids.filter(is_met).to_list()
    item = (is_met.cumsum() - 1)[item]
    tie = tie_breaks(ints(rows["time"]), shuffle_keys(met)[item])
    # Ties are settled by the columns in turn, as `Live` settles them.
    rating = pl.col("rating") if "rating" in rows.columns else pl.lit(None, pl.Float32)
    rows = rows.select("visitor", "time", "^order$", tie=tie, rating=rating, until="end", item=item)
    return sorted_distinct(rows)[0].select("visitor", "time", "item", "rating", end="until"), met
