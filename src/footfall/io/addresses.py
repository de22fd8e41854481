"""Names and addresses that ride along in a table, and must not be stored with a hashed id."""

import re
import unicodedata

import polars as pl

from footfall.io.ids import WRITTEN_MAC

_EMAIL = r"[\w.+-]@[\w-]+\.\w"
IP = r"\b(?:\d{1,3}\.){3}\d{1,3}\b"
IN_A_QUERY = f"{_EMAIL}|{IP}"
PRIVATE_QUERY = "holds an e-mail or IP address"
_IP_6 = r"(?i:(?:[0-9a-f]{1,4}:){7}[0-9a-f]{1,4}|[0-9a-f]{4}(?::[0-9a-f]{1,4})*::[0-9a-f:]*)"
# An IP address counts only as a whole cell: a browser's version looks like one.
_IN_A_CELL = rf"{_EMAIL}|^\s*(?:(?:::ffff:)?{IP}(?::\d+)?|{_IP_6})\s*$|{WRITTEN_MAC}"

_WHOSE = "user|client|customer|visitor|guest|member|device|remote|source|src|framed|contact|station"
_NAMES_SOMEONE = re.compile(
    rf"(?:{_WHOSE})?(?:e?mail|ip|ipv[46]|mac)(?:addr|address)?|(?:{_WHOSE})(?:name|host|login|id)"
    rf"|(?:{_WHOSE}|dhcp)?hostname|(?:first|last|full|sur|given|family|computer|login|account)name"
    r"|user|login|(?:login|account)id|(?:phone|mobile)(?:number|no)|telephone|msisdn|imei"
)
# These may describe an item or an app, but in a table of visitors they can only be theirs.
_OF_A_VISITOR = ("name", "host", "address", "phone", "mobile")
_OF_A_THING = re.compile(r"version|build|bssid|sensor|accesspoint|^ap(?:mac|id)?$")


def _bare(header: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


def names_someone(header: str, table: str) -> bool:
    """
    >>> [names_someone(it, "interactions") for it in ("E-Mail", "client_ip", "device", "name")]
    [True, True, False, False]
    """
    bare = _bare(header)
    return bool(_NAMES_SOMEONE.fullmatch(bare)) or (table == "visitors" and bare in _OF_A_VISITOR)


def is_an_address(header: str, value: str) -> bool:
    """
    >>> [is_an_address("from", it) for it in ("10.0.0.7", "fe80::1", "10:30:15", "Chrome/9.0.0.0")]
    [True, True, False, False]
    """
    return bool(re.search(_IN_A_CELL, value)) and not _OF_A_THING.search(_bare(header))


def without_addresses_in(query: str) -> str:
    """For a live search, which cannot be left out once it is acknowledged.

    >>> without_addresses_in("orders of jo.b@example.org from 10.0.0.7")
    'orders of … from …'
    """
    return " ".join("…" if re.search(IN_A_QUERY, word) else word for word in query.split(" "))


def without_addresses(cells: pl.Series) -> pl.Series:
    """A column of any other name, with the cells that `is_an_address` blanked."""
    if _OF_A_THING.search(_bare(cells.name)):
        return cells
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    is_private = cells.cast(pl.String).str.contains(_IN_A_CELL).fill_null(False)
    return cells.cast(pl.String).set(is_private, None) if is_private.any() else cells
