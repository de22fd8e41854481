"""How one folder names its visitors, and whom it leaves out."""

import copy
import hashlib
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import polars as pl

from footfall.errors import InputError
from footfall.io.ids import KEY_DIGITS, VisitorNames, categories
from footfall.io.optout import opt_out_lists, read_opt_outs
from footfall.io.paths import as_path
from footfall.io.reader import Table
from footfall.options import PrivacyOptions
from footfall.store import absent, events, scopes
from footfall.store.absent import ERASED, FILES, OPTED_OUT, Erasures
from footfall.store.database import default_url, has_default_database, url_of
from footfall.store.folders import ANALYSIS
from footfall.store.key import Hasher, hasher_of, scope_of, user_hasher
from footfall.tables import SCHEMAS

_Live = str | os.PathLike[str] | None


def id_columns(table: str) -> list[str]:
    """Those of an input table that name visitors."""
    return [role for role in ("visitor", "id") if role in SCHEMAS[table].roles]


def taken_along(links: pl.DataFrame, of_login: pl.Series, of_device: pl.Series) -> pl.DataFrame:
    """The links whose two ids both go, and `why`, given why each login and each device does.

    A login takes its devices along, and a device its first login. A shared device that goes with
    one login takes no other.
    """
    is_owner = pl.col("visitor").is_first_distinct()
    is_owner &= pl.col("of_login").count().over("visitor") == 0
    return (
        links.with_columns(of_login=of_login, of_device=of_device)
        .select("id", "visitor", why=pl.coalesce("of_login", pl.when(is_owner).then("of_device")))
        .with_columns(pl.col("why").min().over("id"))
        .drop_nulls("why")
    )


class Shield:
    """It can be pickled, and then holds the key. Methods that add visitors return a new one."""

    def __init__(self, folder: Path, scope: str, keeps_ids: bool) -> None:
        self._folder, self._scope, self._keeps_ids = folder, scope, keeps_ids
        self._hashes: dict[str, frozenset[str]] = dict.fromkeys(FILES, frozenset())  # by reason
        self._foreign: dict[str, absent.Marks] = {reason: {} for reason in FILES}
        self._erasures: list[Erasures] = []
        self.hasher = None if keeps_ids else self.key

    @classmethod
    def for_job(cls, source: Any, out: Path, options: PrivacyOptions, live: _Live = None) -> Self:
        """For a new analysis or import of `source`, which may replace one at `out`."""
        like = [] if options.like is None else [as_path(options.like)]
        if like and scopes.index_in(like[0]) is None:
            raise InputError(f"--like {like[0]} is no analysis and no import. Check the path.")
        folders = [*like, out, *scopes.imports_among(scopes.paths_in(source))]
        erasures = _erasures([out, *like], live)
        earlier = [scope_of(index) for each in folders if (index := scopes.index_in(each))]
        served = [each.fingerprint[KEY_DIGITS:] for each in erasures if each.fingerprint]
        if options.hash_scope is not None:
            scope = scopes.named_scope(options.hash_scope)
        elif known := earlier if like else served + earlier:
            scope = known[0]
        else:
            scope = scopes.derived_scope(source, getattr(options, "name", None))
        shield = cls(out, scope, options.keep_ids)
        return shield._told(folders, erasures, source, options.opt_out)

    @classmethod
    def of(
        cls,
        folder: Path,
        source: Any = None,
        options: PrivacyOptions | None = None,
        live: _Live = None,
    ) -> Self:
        """For a folder as it stands, and for adding `source` to it."""
        index = scopes.index_in(folder) or ANALYSIS.read_index(folder)
        keeps_ids = index["visitor_ids"] == "kept"
        imports = scopes.imports_among(scopes.paths_in(source))
        if keeps_ids:
            _refuse_other_scopes(folder, index, imports)
        else:
            hasher_of(folder, index)
        shield = cls(folder, scope_of(index), keeps_ids)
        lists = options.opt_out if options else None
        return shield._told([folder, *imports], _erasures([folder], live), source, lists)

    def _told(
        self,
        folders: Sequence[Path],
        erasures: list[Erasures],
        source: Any,
        lists: list[str] | None,
    ) -> Self:
        for reason, file in ((why, it / name) for it in folders for why, name in FILES.items()):
            self._read_marks(file, reason)
        for file in (*map(as_path, lists or ()), *opt_out_lists(scopes.paths_in(source))):
            listed = VisitorNames(self.key)(read_opt_outs(file))
            self._hashes[OPTED_OUT] |= set(listed.drop_nulls())
        self._erasures = [
            each
            for each in erasures
            if each.marks and self.key.as_in(each.fingerprint).fingerprint == each.fingerprint
        ]
        return self

    def _read_marks(self, file: Path, reason: str) -> None:
        if saved := absent.read_marks(file):
            hashes, foreign = absent.unveiled(file, saved, self.key)
            self._hashes = self._hashes | {reason: self._hashes[reason] | hashes}
            self._foreign = self._foreign | {reason: {**self._foreign[reason], **foreign}}

    def with_erased_of(self, folder: Path) -> Self:
        """Also leaving out those whom that folder's marks name."""
        wider = copy.copy(self)
        wider._read_marks(folder / FILES[ERASED], ERASED)
        return wider

    @cached_property
    def key(self) -> Hasher:
        """A folder that keeps its ids needs one only for live events and to leave someone out."""
        return user_hasher(self._folder).within(self._scope)

    def hashes(self, names: pl.Series) -> pl.Series:
        """Of ids as the folder's tables have them."""
        names = names.cast(pl.String)
        return self.key.of_kept(names) if self._keeps_ids else names

    def absent(self, reason: str | None = None) -> frozenset[str]:
        """The hashes of those who are left out. A database's erasures count once they are met."""
        return frozenset().union(*(it for why, it in self._hashes.items() if reason in (None, why)))

    def leaves_out(self, names: pl.Series) -> pl.Series:
        """Why each of these ids is left out, or null. Give distinct ones: they may be hashed."""
        reasons = pl.Series(dtype=pl.String).extend_constant(None, len(names))
        if self.is_open:
            return reasons
        hashes = self.hashes(names)
        for reason in (OPTED_OUT, ERASED):
            listed = pl.Series(list(self._hashes[reason]), dtype=pl.String)
            reasons = reasons.set(hashes.is_in(listed.implode()).fill_null(False), reason)
        for fingerprint, marks in self._erasures:
            theirs = self.key.as_in(fingerprint).from_scope(hashes, self._scope)
            is_erased = [each is not None and events.mark(each) in marks for each in theirs]
            reasons = reasons.set(pl.Series(is_erased, dtype=pl.Boolean), ERASED)
        return reasons

    @property
    def is_open(self) -> bool:
        """Whether it leaves nobody out."""
        return not (self._erasures or any(self._hashes.values()))

    def leaving_out(self, hashes: Collection[str], reason: str = ERASED) -> Self:
        wider = copy.copy(self)
        wider._hashes = self._hashes | {reason: self._hashes[reason].union(hashes)}
        return wider

    def widened(self, links: pl.DataFrame | None) -> Self:
        """With the logins and devices that go with those left out."""
        if links is None or self.is_open:
            return self
        pairs, wider = links.select(pl.col("id", "visitor").cast(pl.String)), self
        for (reason,), own in taken_along(pairs, *map(self.leaves_out, pairs)).group_by("why"):
            wider = wider.leaving_out(set(self.hashes(pl.concat(own["id", "visitor"]))), reason)
        return wider

    def screen(self, tables: Iterable[Table]) -> Self:
        """Drop and count the rows of those left out. Returns a shield that remembers them all."""
        tables = list(tables)
        wider = self.widened(next((it.rows for it in tables if it.name == "links"), None))
        for table, column in ((it, column) for it in tables for column in id_columns(it.name)):
            names = categories(table.rows[column])
            if not (reasons := wider.leaves_out(names)).count():
                continue
            wider = wider.leaving_out(set(self.hashes(names.filter(reasons == ERASED))))
            why = reasons.cast(pl.Enum(list(FILES))).gather(table.rows[column].to_physical())
            for reason in FILES:
                table.counts.drop(reason, int((why == reason).sum()))
            # An Enum lists its ids, with rows or without, in any file that it is written to.
            others = pl.Enum(names.filter(reasons.is_null()))
            table.rows = table.rows.filter(why.is_null()).with_columns(pl.col(column).cast(others))
        return wider

    @property
    def facts(self) -> dict[str, Any]:
        """Entries of the folder's index."""
        return {
            "visitor_ids": "kept" if self._keeps_ids else "hashed",
            "key_fingerprint": self.hasher and self.hasher.key_fingerprint,
            "hash_scope": self._scope,
        }

    @property
    def files(self) -> dict[str, bytes]:
        """What the folder must hold, by name, to go on leaving them out."""
        return {
            name: absent.veiled(self._hashes[reason], self.key, self._foreign[reason])
            for reason, name in FILES.items()
            if self._hashes[reason] or self._foreign[reason]
        }

    @property
    def stamp(self) -> str:
        """Changes whenever the hashes do, or who is left out."""
        listed = [sorted(hashes) for hashes in self._hashes.values()]
        erased = sorted({mark for each in self._erasures for mark in each.marks})
        return hashlib.blake2s(repr((self.facts, listed, erased)).encode()).hexdigest()[:16]


def _erasures(folders: Sequence[Path], live: _Live) -> list[Erasures]:
    """A database beside a folder counts without being asked for: nobody erased may come back."""
    urls = [] if live is None else [url_of(live, folders[0])]
    urls += [default_url(folder) for folder in folders if has_default_database(folder)]
    return [absent.erasures_in(url) for url in dict.fromkeys(urls)]


def _refuse_other_scopes(folder: Path, index: Mapping[str, Any], imports: Sequence[Path]) -> None:
    for each in imports:
        theirs = scopes.index_in(each) or index
        if theirs["visitor_ids"] == "hashed" and scope_of(theirs) != scope_of(index):
            raise InputError(
                f"{folder} keeps its ids, and those in {each} are hashed in another scope. "
                f"Run footfall import {each} --like {folder} --out DIR, and give that."
            )
