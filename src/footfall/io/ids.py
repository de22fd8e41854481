"""Ids are text. This cleans them, and makes the spellings of one MAC address one visitor."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.numbers import extremes
from footfall.kernels import Bools, Ints, frozen, kernel

_MAC = r"^(?i)(?:(?:[0-9a-f]{2}[:\- ]?){5}[0-9a-f]{2}|(?:[0-9a-f]{4}[.\-]){2}[0-9a-f]{4})$"
WRITTEN_MAC = r"\b(?i:(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}|(?:[0-9a-f]{4}\.){2}[0-9a-f]{4})\b"
# A spreadsheet shows long numbers so, and saves them with their last digits lost.
ROUNDED_ID = r"^\d[.,]\d+E\+\d\d$"
_HEAD = 4096
_WORTH_A_KERNEL = 1_000_000  # rows; loading the first kernel takes a third of a second
NO_VISITOR = ["null", "none", "nan", "n/a", "#n/a", "\\n", "-", "unknown"]
_UNPADDED_MAC = r"^(?i)([0-9a-f]{1,2}:){5}[0-9a-f]{1,2}$"
KEY_DIGITS, SCOPE_DIGITS = 8, 12
# A key's fingerprint, a scope or none, and a hash made with those.
MARKED = f"^h([0-9a-f]{{{KEY_DIGITS}}})((?:[0-9a-f]{{{SCOPE_DIGITS}}})?)-([0-9a-f]{{24}})$"


class Hashing(Protocol):
    """What reading needs of `store.key.Hasher`."""

    key_fingerprint: str

    def __call__(self, ids: pl.Series) -> pl.Series: ...

    def from_scope(self, hashes: pl.Series, scope: str) -> pl.Series: ...


def as_text(cells: pl.Series) -> pl.Series:
    """Whole floats lose their point: pandas turns a column of ids with a gap into floats."""
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(cells.name, [None if c is None else str(c) for c in cells], pl.String)
    return cells.cast(pl.String)


def clean_text(text: pl.Series) -> pl.Series:
    cleaned = (
        text.str.replace_all(r"\x1b\[[\d;]*m|[\x00\ufeff]", "")
        .str.replace_all("\u00a0", " ")
        .str.strip_chars()
        .str.replace(r'^"([^"]*)"$', "$1")
        .str.normalize("NFC")
    )
    return cleaned.set(cleaned == "", None)


def canonical(ids: pl.Series) -> pl.Series:
    """One spelling for each MAC address, and other ids as they are.

    >>> canonical(pl.Series(["AA-BB-CC-00-11-22", "aabb.cc00.1122", "Ab-7"])).to_list()
    ['aabbcc001122', 'aabbcc001122', 'Ab-7']
    """
    if (short := ids.str.contains(_UNPADDED_MAC) & (ids.str.len_bytes() < 17)).any():
        ids = ids.str.replace_all(r"\b(\w)\b", "0$1").zip_with(short.fill_null(False), ids)
    bare = ids.str.replace_many([":", "-", ".", " "], [""]).str.to_lowercase()
    return bare.zip_with(ids.str.contains(_MAC).fill_null(False), ids)


def encode(cells: pl.Series, rename: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """An Enum in natural order, with `rename` applied once to each distinct value as text."""
    if len(cells) > _HEAD and 8 * len(cells.head(_HEAD).rle()) < _HEAD:
        # Rows come visitor by visitor, so only the first of each run need be looked up.
        firsts = np.append(0, cells[1:].ne_missing(cells[:-1]).arg_true() + 1)
        run = np.repeat(np.arange(len(firsts), dtype=np.uint32), np.diff(firsts, append=len(cells)))
        return encode(cells.gather(firsts), rename).gather(pl.Series(run))
    low, high = extremes(cells) if cells.dtype.is_integer() else (-1, -1)
    if low >= 0 and high < 2 * len(cells):
        codes, dtype = cells.cast(pl.UInt32), None  # small whole numbers are codes already
    else:
        dtype = pl.Categorical(pl.Categories.random())
        coded = (
            as_text(cells).to_frame().lazy().select(pl.first().cast(dtype)).collect().to_series()
        )
        codes = coded.to_physical().rechunk()
    present = frozen(codes.drop_nulls())
    is_used = np.zeros(int(present.max(initial=0)) + 1, bool)
    if len(present) > _WORTH_A_KERNEL:
        _mark(present, is_used)
    else:
        is_used[present] = True
    old = pl.Series(np.flatnonzero(is_used), dtype=pl.UInt32)
    names = rename((old if dtype is None else old.cat.to(dtype)).cast(pl.String))
    new = names.cast(pl.Enum(in_natural_order(names)))
    lookup = new.gather(pl.Series(is_used.cumsum() - 1).clip(0)) if len(new) else new
    return lookup.gather(codes).alias(cells.name)


@kernel
def _mark(codes: Ints, is_used: Bools) -> None:
    for code in codes:
        is_used[code] = True


def in_natural_order(ids: pl.Series) -> pl.Series:
    """
    >>> in_natural_order(pl.Series(["b", "a10", "a9", "b"])).to_list()
    ['a9', 'a10', 'b']
    """
    if len(distinct := ids.drop_nulls().unique()) < 2:
        return distinct
    text = pl.first()
    length = text.str.len_bytes().cast(pl.String).str.zfill(8)
    # One key sorts several times as fast as three. No id has a NUL in it.
    key = pl.concat_str(text.str.strip_chars_end("0123456789"), length, text, separator="\0")
    return distinct.gather(distinct.to_frame().select(key).to_series().arg_sort())


def categories(ids: pl.Series) -> pl.Series:
    assert isinstance(ids.dtype, pl.Enum)
    return ids.dtype.categories


def codes_among(encoded: pl.Series, ids: pl.Series) -> pl.Series:
    """Each value's position among `ids`, or null if it is not there."""
    own = categories(encoded)
    if own.equals(ids):
        return encoded.to_physical().cast(pl.Int64)
    return positions_among(own, ids).gather(encoded.to_physical()).alias(encoded.name)


def positions_among(names: pl.Series, ids: pl.Series) -> pl.Series:
    """Only the ids that are named are indexed: there may be millions of others."""
    at = ids.is_in(names.implode()).arg_true().cast(pl.Int64)
    return at.gather(names.cast(pl.Enum(ids.gather(at)), strict=False).to_physical())


class VisitorNames:
    """Names each visitor alike in every table: by a keyed hash, or by one of the user's ids."""

    def __init__(self, hasher: Hashing | None = None) -> None:
        self._hasher, self._scopes = hasher, set[tuple[str, str]]()
        self._spellings = pl.DataFrame(schema={"key": pl.String, "name": pl.String})
        self.randomised_share: float | None = None

    def __call__(self, ids: pl.Series) -> pl.Series:
        ids = clean_text(ids)
        keys = canonical(ids)
        keys = keys.set(keys.str.to_lowercase().is_in(NO_VISITOR), None)
        if self.randomised_share is None:
            self.randomised_share = _randomised_share(ids, keys)
        if self._hasher is not None:
            return hashed_once(keys, self._hasher)
        self._refuse_two_scopes(keys)
        seen = pl.DataFrame({"key": keys, "name": ids})
        new = seen.drop_nulls().join(self._spellings, on="key", how="anti")
        self._spellings = pl.concat([self._spellings, new.group_by("key").min()])
        named = seen.drop("name").join(self._spellings, "key", how="left", maintain_order="left")
        return named["name"]

    def _refuse_two_scopes(self, keys: pl.Series) -> None:
        """Only the key can join them, and one visitor would pass for two."""
        imported = keys.filter(keys.str.contains(MARKED)).str.extract_groups(MARKED)
        self._scopes |= set(imported.struct.unnest().select("1", "2").unique().rows())
        if len(self._scopes) > len(dict(self._scopes)):
            raise InputError(
                "These tables were imported apart, so one visitor has a different id in each. "
                "Join them first: footfall import FOLDER FOLDER... --out DIR."
            )


def hashed_once(keys: pl.Series, hasher: Hashing) -> pl.Series:
    """Ids that `import` hashed with this key are not hashed again, so that they meet raw ones."""
    if not keys.str.contains(MARKED).any():
        return hasher(keys)
    key, scopes, hashes = keys.str.extract_groups(MARKED).struct.unnest()
    is_ours = (key == hasher.key_fingerprint).fill_null(False)
    if is_ours.sum() < key.count():
        progress.note(
            "Some ids were imported with another key, so they match no id hashed with this one. "
            "Set FOOTFALL_KEY to that key, or import the exports again."
        )
    hashed = hasher(keys.set(is_ours, None))
    for scope in scopes.filter(is_ours).unique():
        rows = (is_ours & (scopes == scope)).arg_true()
        hashed.scatter(rows, hasher.from_scope(hashes.gather(rows), scope))
    return hashed


def marked(hashes: pl.Series, fingerprint: str) -> pl.Series:
    """Hashes as they are written into a table that will be read again."""
    return f"h{fingerprint}-" + hashes


def _randomised_share(ids: pl.Series, keys: pl.Series) -> float | None:
    """The share of addresses that are locally administered, if the ids are MAC addresses."""
    addresses = keys.filter(ids.str.contains(_MAC)).drop_nulls().unique()
    second_digit = addresses.str.slice(1, 1)
    # Twelve digits of a hash or an account number have the multicast bit set half the time.
    multicast = second_digit.is_in(list("13579bdf")).sum()
    is_number = not ids.str.contains(r"\D").any()
    if is_number or 2 * len(addresses) <= keys.n_unique() or 4 * multicast > len(addresses):
        return None
    return int(second_digit.is_in(list("26ae")).sum()) / len(addresses)
