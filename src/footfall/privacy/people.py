"""From the ids that an operator gives to the people behind them."""

from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

from footfall.errors import InputError
from footfall.io.ids import NO_VISITOR, canonical, clean_text
from footfall.store.key import HASH, Hasher
from footfall.store.shield import taken_along


def readings(given: Sequence[Any], key: Hasher, scopes: Collection[str]) -> list[set[str]]:
    """The hashes that each may stand for. One that looks like a hash may be one, of any scope."""
    ids = clean_text(pl.Series([None if it is None else str(it) for it in given], dtype=pl.String))
    is_nobody = canonical(ids).str.to_lowercase().is_in(NO_VISITOR).fill_null(True)
    if is_nobody.any():
        raise InputError(
            f"Visitor {is_nobody.arg_true()[0] + 1} is blank, or a word for nobody such as null. "
            "Give an id as it is in your logs."
        )
    hashes = ids.str.to_lowercase().str.extract(f"^({HASH})$")
    ways = [key.of_kept(ids), *(key.from_scope(hashes, scope) for scope in {key.scope, *scopes})]
    return [set(own) - {None} for own in zip(*ways, strict=True)]


def person(hashes: set[str], links: pl.DataFrame) -> set[str]:
    """With the logins and devices that go with them."""
    own = pl.Series(list(hashes), dtype=pl.String).implode()
    logins = links.filter(pl.any_horizontal(pl.col("id", "visitor").is_in(own)))["id"]
    near = links.filter(pl.col("id").is_in(logins.implode()))
    is_own = near.select(
        pl.when(pl.col("id", "visitor").is_in(own)).then(pl.lit("own")).name.keep()
    )
    taken = taken_along(near, is_own["id"], is_own["visitor"])
    return hashes.union(taken["id"], taken["visitor"])
