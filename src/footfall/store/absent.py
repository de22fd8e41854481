"""Who is to stay out of a folder, as the folder and an event database remember them."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import KEY_DIGITS
from footfall.store.database import UnavailableError, open_database
from footfall.store.key import HASH, KEY_VARIABLE, Hasher

ERASED, OPTED_OUT = "erased visitor", "opted out"
# The underscore keeps them from being read as tables.
FILES = {ERASED: "_forgotten.json", OPTED_OUT: "_opted-out.json"}
_VEIL = "absent"  # a scope of its own, so that a mark matches no hash in any table

Marks = Mapping[str, Collection[str]]  # by the fingerprint that they were made under


class Erasures(NamedTuple):
    fingerprint: str | None
    marks: frozenset[int]


def erasures_in(url: str) -> Erasures:
    with closing(open_database(url)) as database:
        try:
            marks = frozenset(mark for _, mark in database.erasures())
            return Erasures(database.fingerprint(), marks)
        except UnavailableError as problem:
            raise InputError(f"The live events cannot be read: {problem}. Try again.") from None


def read_marks(file: Path) -> Marks:
    if not file.exists():
        return {}
    try:
        saved = {str(under): list(marks) for under, marks in json.loads(file.read_bytes()).items()}
        if all(re.fullmatch(HASH, mark) for marks in saved.values() for mark in marks):
            return saved
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        pass
    raise InputError(
        f"{file}, which lists the visitors to leave out, cannot be read. Restore it from a backup, "
        "or delete it to let them back in."
    )


def unveiled(file: Path, saved: Marks, key: Hasher) -> tuple[set[str], Marks]:
    """The marks as this hasher's hashes, and those of other keys, which it cannot tell."""
    hashes: set[str] = set()
    foreign = {it: marks for it, marks in saved.items() if it[:KEY_DIGITS] != key.key_fingerprint}
    for under in saved.keys() - foreign.keys():
        marks = pl.Series(list(saved[under]), dtype=pl.String)
        hashes.update(key.from_scope(marks, _VEIL + under[KEY_DIGITS:]))
    if foreign:
        progress.note(
            f"{file} lists visitors under another key, who cannot be recognised and left out. "
            f"Set {KEY_VARIABLE} to that key, or name them again."
        )
    return hashes, foreign


def veiled(hashes: Collection[str], key: Hasher, foreign: Marks) -> bytes:
    own = pl.Series(list(hashes), dtype=pl.String)
    marks = key.within(_VEIL + key.scope).from_scope(own, key.scope).sort().to_list()
    return json.dumps({**foreign, key.fingerprint: marks}, indent=0, sort_keys=True).encode()
