"""What the live receivers share: the check of a secret, and rows as the server takes them."""

import hashlib
import hmac
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.options import ReadOptions
from footfall.tables import MAX_ROW_DAYS, SECOND

_TYPES = {"presence": "presence", "positions": "position"}


class NotAuthenticError(InputError):
    """A request that does not prove that it knows the vendor's secret."""


@dataclass
class Delivery:
    """Rows as `POST /v1/events` takes them, and the number of other records by reason."""

    rows: list[dict[str, Any]]
    not_used: dict[str, int]


def authenticate(given: str | None, expected: str, secret: str, what: str) -> None:
    """In constant time, and through digests, so that not even the length shows."""
    digests = (
        hashlib.sha256(each.encode(errors="surrogatepass")).digest()
        for each in (given or "", expected)
    )
    if not hmac.compare_digest(*digests) or not secret:
        raise NotAuthenticError(
            f"The request's {what} is missing or wrong. Set the same secret on both sides."
        )


def one_request() -> Export:
    """A vendor cannot mend a record and send it again, so a bad one is only counted."""
    return Export([Path("The request")], ReadOptions(skip_bad_rows=True))


def delivery(tables: Tables, request: Export) -> Delivery:
    rows = []
    for name, table in tables.items():
        table = _checked(table.drop(*ORIGIN, "address", strict=False), request)
        table = table.with_columns(pl.col(pl.Datetime).dt.epoch("us") / SECOND)
        for row in table.iter_rows(named=True):
            given = {"type": _TYPES[name]} | {k: v for k, v in row.items() if v is not None}
            # The same record gets the same id, so a delivery that is repeated changes nothing.
            digest = hashlib.blake2b(repr(given).encode(), digest_size=16)
            rows.append(given | {"id": digest.hexdigest()})
    return Delivery(rows, dict(+request.not_used))


def _checked(table: pl.DataFrame, request: Export) -> pl.DataFrame:
    """What the reader of files checks later, for all formats."""
    ids = [role for role in ("visitor", "place") if role in table.columns]
    reasons = [(f"no {id}", pl.col(id).str.strip_chars().fill_null("") == "") for id in ids]
    if "end" in table.columns:
        days = (pl.col("end") - pl.col("time")).dt.total_seconds() / 86400
        reasons.append(("unreadable end", ~days.is_between(0, MAX_ROW_DAYS)))
    if "lat" in table.columns:
        beyond = (pl.col("lat").abs() > 90) | (pl.col("lon").abs() > 180)
        reasons.append(("unreadable lat", beyond))
    return request.without(table, reasons)
