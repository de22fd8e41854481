"""Which device had an IP address when, so that a request can be put with its device."""

from collections.abc import Callable, Iterable

import polars as pl

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.formats.fields import INSTANT
from footfall.io.ids import canonical

# A device keeps its address for a while after it was last heard of: one interim interval.
_GRACE = pl.duration(minutes=10)
_NO_ADDRESS = ["", "0.0.0.0"]


class Leases:
    """Held in memory for one job. No address is passed on from here."""

    def __init__(self) -> None:
        self._sources: list[Callable[[], Iterable[pl.DataFrame]]] = []

    def add(self, log: pl.DataFrame) -> None:
        held = _held(log)
        self._sources.append(lambda: [held])

    def add_later(self, logs: Callable[[], Iterable[pl.DataFrame]]) -> None:
        """For logs too large to hold, which are read again only if an address is asked about."""
        self._sources.append(lambda: map(_held, logs()))

    def devices(self, requests: pl.DataFrame, zone: str | None) -> pl.Series:
        """For each request's address and time the device, or null if none or several had it."""
        asked = requests.select("address", "time").with_row_index()
        held = (part for source in self._sources for part in source())
        parts = [part.join(asked, on="address", how="semi") for part in held]
        if not (parts := [_as_instants(part, zone) for part in parts if part.height]):
            return pl.repeat(None, asked.height, dtype=pl.String, eager=True)
        found = asked.sort("time").join_asof(
            _holders(pl.concat(parts)),
            left_on="time",
            right_on="start",
            by="address",
            check_sortedness=False,
        )
        time = pl.col("time")
        # A device that another outlasted has no claim to the address after its own end.
        is_shared = (pl.min_horizontal(time, "end") < pl.col("others_end")).fill_null(False)
        device = pl.when((time <= pl.col("end") + _GRACE) & ~is_shared).then("device")
        return found.sort("index").select(device).to_series()


def _held(log: pl.DataFrame) -> pl.DataFrame:
    end = pl.coalesce(name for name in ("end", "time") if name in log.columns)
    held = log.select("address", device="visitor", start="time", end=end).drop_nulls()
    return held.filter(~pl.col("address").is_in(_NO_ADDRESS))


def _as_instants(leases: pl.DataFrame, zone: str | None) -> pl.DataFrame:
    if leases["start"].dtype == INSTANT:
        return leases
    if zone is None:
        raise InputError(
            "The sessions' times have no offset, so they cannot be matched to the searches' by "
            "address. Name the venue's zone, such as --timezone Asia/Seoul."
        )
    return leases.with_columns(
        Clock(zone).from_wall(pl.col(name).dt.epoch("us")).cast(INSTANT).alias(name)
        for name in ("start", "end")
    )


def _holders(leases: pl.DataFrame) -> pl.DataFrame:
    """In order of start, with how long the device holds the address, and those before it did."""
    distinct, end = leases["device"].unique(), pl.col("end")
    holder = pl.struct("address", pl.col("device").replace(distinct, canonical(distinct)))
    leases = leases.sort("address", "start").with_columns(turn=holder.rle_id())
    leases = leases.with_columns(
        end=end.cum_max().over("turn"), others_end=end.cum_max().shift().over("address")
    )
    return leases.with_columns(pl.col("others_end").first().over("turn"))
