"""The input tables, the limits on them, and the account of their rows."""

from dataclasses import dataclass, field

SECOND = 1_000_000  # times are whole microseconds throughout
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEAR = 366 * DAY
ALWAYS = 1 << 62  # later than any time, with room to add to it

MIN_VISITORS = 5  # no figure for fewer is passed on

MAX_HEADER_ROW = 30
MAX_COLUMNS = 2_000
MAX_EXPANSION = 200  # of a compressed file, once it passes EXPANSION_ALLOWANCE
EXPANSION_ALLOWANCE = 256 << 20
MAX_PLAN_BYTES = 256 << 20
MAX_RECORD_BYTES = 16 << 20  # of a line in an export
MAX_ARCHIVE_FILES = 10_000
MAX_NESTING = 32
MAX_ROW_DAYS = 366
MAX_SPAN_YEARS = 50


@dataclass(frozen=True)
class Schema:
    """The columns of one table."""

    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    needs_coordinates: bool = False
    keeps_other_columns: bool = False
    marks: tuple[str, ...] = ()  # columns that only our own readers write

    @property
    def roles(self) -> tuple[str, ...]:
        return self.required + self.optional + self.marks


# What an export knew of a row's session. `io.sessions` joins the rows of several exports by them.
MARKS = (
    INTO_SESSION := "into_session",  # seconds from the session's start to the row's
    SESSION_SO_FAR := "session_so_far",  # seconds that it had lasted, where all of it is reported
    HEARD_AFTER := "heard_after",  # seconds from the row's start to its first packet
    CROSSING := "zone_crossing",  # 1 if the row's time is an entry, and -1 if it is an exit
)
_COORDINATES = ("x", "y", "lat", "lon")
_OF_A_PLACE = ("name", "category", "floor", "parent", "kind", "sensitive", "geometry")

SCHEMAS = {
    schema.name: schema
    for schema in (
        Schema(
            "presence", ("visitor", "time", "place"), ("end", "dwell", "lat", "lon"), marks=MARKS
        ),
        Schema(
            "positions", ("visitor", "time"), (*_COORDINATES, "floor", "z"), needs_coordinates=True
        ),
        Schema("places", ("place",), (*_OF_A_PLACE, *_COORDINATES, "open_from", "open_until")),
        Schema("sensors", ("sensor",), (*_COORDINATES, "floor"), needs_coordinates=True),
        Schema("searches", ("visitor", "time", "query")),
        Schema(
            "interactions",
            ("visitor", "time", "item"),
            ("rating", "order"),
            keeps_other_columns=True,
        ),
        Schema("items", ("item", "attribute", "value")),
        Schema("labels", ("visitor", "time", "intentful")),
        Schema("links", ("id", "visitor")),
        Schema("visitors", ("visitor",), ("staff",), keeps_other_columns=True),
        # Two doors may count the same number in one hour: their other columns tell them apart.
        Schema("counts", ("time", "entries"), keeps_other_columns=True),
    )
}
LOGS = ("presence", "positions")
PLAIN = "table"  # the --format that turns recognition off
EXPORTS = (
    *("radacct", "radius-detail", "meraki", "mist", "unifi"),
    *("ga4", "segment", "squid", "imdf", "foursquare", "gowalla"),
)
REQUESTS = Schema("requests", ("visitor", "time"))
QUERIES = Schema("queries", ("query",))
PARTIES = Schema("parties", ("party", "visitor", "time", "end"))
SCORED = Schema("scored", ("visitor", "time"), ("place",))


@dataclass
class RowCounts:
    """Rows read, and rows not used by reason. What is left was used."""

    read: int = 0
    not_used: dict[str, int] = field(default_factory=dict)

    @property
    def used(self) -> int:
        return self.read - sum(self.not_used.values())

    @property
    def reasons(self) -> str:
        return ", ".join(f"{why}: {rows:,}" for why, rows in self.not_used.items())

    def add(self, other: "RowCounts") -> None:
        self.read += other.read
        for reason, rows in other.not_used.items():
            self.drop(reason, rows)

    def drop(self, reason: str, rows: float) -> None:
        if rows:
            self.not_used[reason] = self.not_used.get(reason, 0) + int(rows)
