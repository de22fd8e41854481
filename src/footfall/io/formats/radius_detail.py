"""FreeRADIUS detail files: every accounting packet, so a roam within a session is seen."""

from functools import partial

import polars as pl

from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import access_points, from_epoch, measured_end, seconds
from footfall.io.ids import canonical
from footfall.io.sessions import MERGED, SLACK
from footfall.tables import HEARD_AFTER, INTO_SESSION

_STAGES = {"Start": 0, "Interim-Update": 1, "Alive": 1, "Stop": 2}
_TEXTS = {
    "status": "Acct-Status-Type",
    "session": "Acct-Session-Id",
    "visitor": "Calling-Station-Id",
    "place": "Called-Station-Id",
    "address": "Framed-IP-Address",
}
_SECONDS = {"lasted": "Acct-Session-Time", "delay": "Acct-Delay-Time"}
_ARRIVAL = r"\tTimestamp = (\d{10})\b"


def read(export: Export) -> Tables:
    packets = export.parsed(partial(_packets, export), ending="\n\n")
    rows = _stretches(_in_sessions(packets))
    export.not_used[MERGED] += packets.height - rows.height
    return {"presence": rows}


def _attribute(name: str) -> pl.Expr:
    # The tab keeps a vendor's attribute, or text within a value, from passing for this one.
    line = pl.col("text").str.extract(rf"\t{name} = [^\n]*", 0)
    return line.str.strip_prefix(f"\t{name} = ").str.strip_chars('"')


def _packets(export: Export, records: pl.DataFrame) -> pl.DataFrame:
    rows = records.lazy().select(
        *ORIGIN,
        "unfinished",
        arrived=pl.col("text").str.extract(_ARRIVAL, 0).str.tail(10).cast(pl.Int64, strict=False),
        **{column: _attribute(name) for column, name in _TEXTS.items()},
        **{col: _attribute(name).cast(pl.UInt32, strict=False) for col, name in _SECONDS.items()},
    )
    # Event-Timestamp is by the access point's clock, and in a zone such as CST.
    sent = pl.col("arrived") - pl.col("delay").fill_null(0)
    stage = pl.col("status").replace_strict(_STAGES, default=None, return_dtype=pl.Int8)
    packets = export.readable(
        rows.with_columns(time=from_epoch(sent), stage=stage).collect(),
        pl.col("time").is_null() | pl.col("status").is_null(),
        "this is no record of a detail file, with an Acct-Status-Type and a Timestamp",
    )
    reasons = {
        "an access point starting or stopping": pl.col("status").str.starts_with("Accounting-O"),
        "another kind of packet": pl.col("stage").is_null(),
        "no visitor": pl.col("visitor").is_null(),
    }
    packets = export.without(packets, reasons.items())
    lasted = pl.when(pl.col("stage") == 0).then(0).otherwise("lasted")
    distinct = packets["visitor"].unique()
    device = pl.col("visitor").replace(distinct, canonical(distinct))
    return packets.select(
        *ORIGIN,
        "visitor",
        "time",
        "stage",
        access_points(packets["place"]),
        "address",
        session=pl.struct(device, "session").hash(),
        began=pl.col("time") - pl.duration(seconds=lasted),
    )


def _in_sessions(packets: pl.DataFrame) -> pl.DataFrame:
    """In order, and numbered by session. An id comes again after an access point restarts."""
    before = {name: pl.col(name).shift() for name in ("session", "time", "stage")}
    is_first = (
        pl.col("session").ne_missing(before["session"])
        | (pl.col("began") > before["time"] + pl.duration(microseconds=SLACK))
        | ((before["stage"] == 2) & (pl.col("stage") == 0))
    ).fill_null(False)
    packets = packets.sort("session", "time", "began", "stage").with_columns(is_first=is_first)
    packets = packets.with_columns(session=pl.col("is_first").cum_sum())
    # A Start is often sent before the device has an address.
    return packets.with_columns(_filled(name) for name in ("place", "address"))


def _filled(name: str) -> pl.Expr:
    """From the session's packet before, or else the one after."""
    value, session = pl.col(name), pl.col("session")
    known_in = pl.when(value.is_not_null()).then(session)
    before = pl.when(known_in.forward_fill() == session).then(value.forward_fill())
    after = pl.when(known_in.backward_fill() == session).then(value.backward_fill())
    return pl.coalesce(before, after).alias(name)


def _stretches(packets: pl.DataFrame) -> pl.DataFrame:
    """A row for each access point of a session, until the packet that names the next one.

    A session ends with its last packet, so a lost Stop or a restart adds no time to it.
    """
    time, where = pl.col("time"), pl.col("place", "address")
    opens = pl.col("is_first") | pl.any_horizontal(where.ne_missing(where.shift()))
    is_last = pl.col("is_first").shift(-1, fill_value=True)
    until = pl.when(is_last).then(time).otherwise(time.shift(-1))
    closes = opens.shift(-1, fill_value=True)
    start = pl.when("is_first").then(pl.coalesce("began", time)).otherwise(time)
    end = pl.when(closes).then(until).backward_fill()
    rows = packets.with_columns(time=start, heard=time, end=end).filter(opens)
    return rows.with_columns(began=pl.when("is_first").then(time).forward_fill()).select(
        *(*ORIGIN, "visitor", "time", "place", "address"),
        seconds("began", "time").alias(INTO_SESSION),
        seconds("time", "heard").alias(HEARD_AFTER),
        end=measured_end(),
    )
