"""Ids and text, one at a time, as the readers in `io` would have them.

Those work on columns and take about a millisecond a call. So a value that they would plainly
leave alone skips them, and any other goes through them.
"""

import re
import unicodedata

import polars as pl

from footfall.io import ids
from footfall.io.floors import renamed_floors
from footfall.options import ReadOptions

_MAC = re.compile(r"(?ai)(?:[\da-f]{2}[:-]){5}[\da-f]{2}|(?:[\da-f]{4}\.){2}[\da-f]{4}|[\da-f]{12}")
_MAYBE_A_MAC = re.compile(r"[0-9a-fA-F:. -]{11,17}")


def _is_clean(text: str) -> bool:
    return (
        text.isprintable()
        and text[:1] not in ' "'
        and text[-1] != " "
        and unicodedata.is_normalized("NFC", text)
    )


def clean(text: str) -> str | None:
    """None if it is blank."""
    return text if _is_clean(text) else ids.clean_text(pl.Series([text])).item()


def visitor_key(given: str) -> str | None:
    """What `analyze` hashes for this id, or None if it names no visitor.

    >>> visitor_key("AA-BB-CC-00-11-22"), visitor_key(" 007"), visitor_key("N/A")
    ('aabbcc001122', '007', None)
    """
    if _MAC.fullmatch(given):
        return given.replace(":", "").replace("-", "").replace(".", "").lower()
    if (text := clean(given)) is None or text.lower() in ids.NO_VISITOR:
        return None
    if _MAYBE_A_MAC.fullmatch(text) and not text.isdigit():
        return str(ids.canonical(pl.Series([text])).item())
    return text


def floor_name(given: str, options: ReadOptions) -> str | None:
    """Slow, so remember what it gives."""
    name: str | None = renamed_floors(pl.Series([given]), options).item()
    return name
