"""Fields that several exports share: times, and the names of access points."""

from collections.abc import Callable
from urllib.parse import unquote

import polars as pl

from footfall.io.times import FIRST_EPOCH, LATEST
from footfall.tables import SECOND

INSTANT = pl.Datetime("us", "UTC")
_MAC_FIRST = r"^(?i)((?:[0-9a-f]{2}[:\-. ]?){5}[0-9a-f]{2})(?:[:;_ ]|$)"


def from_epoch(number: pl.Expr, unit: int = SECOND) -> pl.Expr:
    """Null for a number that is no time a log could hold."""
    micros = (number.cast(pl.Float64, strict=False) * unit).round().cast(pl.Int64, strict=False)
    return pl.when(micros.is_between(FIRST_EPOCH, LATEST)).then(micros).cast(INSTANT)


def from_iso(text: pl.Expr) -> pl.Expr:
    return from_text(text.str.replace(" ", "T", literal=True), "%Y-%m-%dT%H:%M:%S%.f%#z")


def from_text(text: pl.Expr, layout: str) -> pl.Expr:
    parsed = text.str.to_datetime(layout, time_unit="us", time_zone="UTC", strict=False)
    return from_epoch(parsed.dt.epoch("us"), unit=1)


def measured_end() -> pl.Expr:
    """A session that was heard of only once has no known length, which is not a length of zero."""
    return pl.when(pl.col("end") != pl.col("time")).then("end")


def seconds(since: str, until: str) -> pl.Expr:
    return (pl.col(until) - pl.col(since)).dt.total_microseconds() / SECOND


def each_distinct(values: pl.Series, change: Callable[[str], str]) -> pl.Series:
    distinct = values.drop_nulls().unique()
    return values.replace(distinct, pl.Series(list(map(change, distinct)), dtype=pl.String))


def access_points(called: pl.Series) -> pl.Series:
    """A Called-Station-Id without its SSID: a MAC address in one spelling, or else a name.

    >>> access_points(pl.Series(["02-AB-00-00-00-01:Guest", "02ab.0000.0001", "Hall=2B2:Guest"]))\\
    ...     .to_list()
    ['02:ab:00:00:00:01', '02:ab:00:00:00:01', 'Hall+2']
    """
    distinct = called.drop_nulls().unique()
    digits = distinct.str.extract(_MAC_FIRST).str.replace_all(r"\W", "").str.to_lowercase()
    mac = digits.str.replace_all("(..)", "$1:").str.strip_suffix(":")
    # FreeRADIUS stores unusual characters in its database as =XX.
    name = distinct.str.replace(r":.*", "").str.replace_all(r"=([0-9A-F]{2})", "%$1")
    return called.replace(distinct, mac.fill_null(each_distinct(name, unquote)))
