"""What may be passed on: no figure for a handful of visitors, and no sensitive place."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import polars as pl

from footfall.tables import MIN_VISITORS
from footfall.venue.sensitive import has_sensitive_word
from footfall.wording import percent

_Level = TypeVar("_Level")
_TOLERABLE_SHARE = 0.05

ENOUGH = pl.col("visitors") >= MIN_VISITORS
TOO_FEW = f"fewer than {MIN_VISITORS}"


def hidden_share(table: pl.DataFrame, shown: pl.DataFrame, amount: str = "visits") -> float:
    total = table[amount].sum()
    return 1 - float(shown[amount].sum()) / float(total) if total else 0.0


def hidden_note(table: pl.DataFrame, shown: pl.DataFrame, amount: str = "visits") -> str:
    share = hidden_share(table, shown, amount)
    return f"Hidden for privacy: {percent(share)} of {amount}." if share > 0 else ""


def coarsened(
    levels: Iterable[_Level], table_at: Callable[[_Level], pl.DataFrame], most_rows: int
) -> tuple[_Level, pl.DataFrame]:
    """The finest level that hides little and fits the page, or else the coarsest."""
    for level in levels:
        table = table_at(level)
        if (
            table.height <= most_rows
            and hidden_share(table, table.filter(ENOUGH)) <= _TOLERABLE_SHARE
        ):
            break
    return level, table


def head_count(visitors: int) -> str:
    return f"{visitors:,}" if visitors == 0 or visitors >= MIN_VISITORS else TOO_FEW


def with_labels(places: pl.DataFrame) -> pl.DataFrame:
    """The places that may be named, each with a short label that no other has."""
    label, place = pl.col("label"), pl.col("place")
    short_id = pl.when(place.str.len_chars() > 16).then(place.str.head(8)).otherwise(place)
    is_code = pl.col("name").is_null() & place.str.contains(r"^(\d+|[0-9a-f-]{16,}|\w+/\d+)$")
    by_category = pl.when(is_code).then(pl.format("{} {}", "category", short_id))
    on_floor = pl.when(label.is_duplicated()).then(pl.format("{}, floor {}", label, "floor"))
    return (
        places.filter(~pl.col("sensitive"))
        .with_columns(label=shortened(pl.coalesce("name", by_category, place)))
        .with_columns(label=pl.coalesce(on_floor, label))
        .with_columns(
            label=pl.when(label.is_duplicated())
            .then(pl.format("{} ({})", label, shortened(place)))
            .otherwise(label)
        )
        .with_columns(shortened(label), shortened(pl.col("category", "floor")))
    )


def public_queries(queries: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """Shopping queries that five visitors typed, unless about health or a sensitive place."""
    places = places.filter("sensitive")
    names = pl.concat([places["name"], places["place"]]).drop_nulls().str.to_lowercase()
    names = names.str.extract(r"^(?:the )?(\S+(?: \S+)?)")  # people shorten names
    names = names.filter(names.str.len_chars() > 3)
    queries = queries.filter(
        ENOUGH,
        ~pl.col("outcome").is_in(["not shopping", "private"]),
        ~has_sensitive_word(pl.col("query")),
        ~pl.col("department").str.contains("(?i)health|pharmac").fill_null(False),
    )
    if names.is_empty():
        return queries
    return queries.filter(~pl.col("query").str.contains_any(names.to_list()))


def floor_label(column: str) -> pl.Expr:
    return shortened(pl.format("Floor {}", column)).alias(column)


def shortened(text: pl.Expr) -> pl.Expr:
    """Bounded in length, and without the controls that would reorder the text round it."""
    plain = text.str.replace_all(r"[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]", " ")
    return plain.str.replace(r"^(.{90}).{2,}$", "$1…")
