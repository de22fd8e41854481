"""What an analysis, or a folder of imported tables, holds of single visitors."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import polars as pl

from footfall.errors import InputError
from footfall.io.clock import Clock, clock_of
from footfall.io.paths import files_below, scan_parquet
from footfall.store.folders import ANALYSIS, IMPORT
from footfall.store.history import CACHE, FOLDER, VENUE, History
from footfall.store.key import hasher_of
from footfall.store.scopes import index_in

_LINKS = {"id": pl.String, "visitor": pl.String}


class Holdings:
    """Tables are known by their columns and not by a list, so that none can be overlooked.

    Visitors are asked for by their hashes in the folder's scope, also where it keeps its ids.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self.index = folder, index_in(folder) or ANALYSIS.read_index(folder)
        self.kind = IMPORT if self.index["format"] == IMPORT.name else ANALYSIS
        self.key = hasher_of(folder, self.index)
        self._holds_hashes = self.kind is ANALYSIS and self.index["visitor_ids"] == "hashed"

    @cached_property
    def files(self) -> list[str]:
        """Less any that its owner has deleted."""
        there = self._found()
        return [name for name in self.index["files"] if name in there]

    @property
    def others(self) -> list[str]:
        """The files that its owner has added."""
        return sorted(self._found() - {self.kind.index, *self.files})

    def _found(self) -> set[str]:
        depth = len(self.folder.parts)
        return {"/".join(path.parts[depth:]) for path in files_below(self.folder)}

    @property
    def history(self) -> History:
        """With a file gone it is no longer whole, or an update would quietly lose those rows."""
        history = History.open(self.folder, {"files": self.files})
        if history.files != History.open(self.folder, self.index).files:
            history.files.pop(VENUE, None)
        return history

    @property
    def clock(self) -> Clock:
        return clock_of(self.index) if self.kind is ANALYSIS else Clock()

    @cached_property
    def tables(self) -> dict[str, list[str]]:
        """Those outside the history that name visitors, and in which columns."""
        found = {}
        for file in self.files:
            if file.endswith(".parquet") and not file.startswith((FOLDER, CACHE)):
                with self.reading(name := file.removesuffix(".parquet")) as rows:
                    if "visitor" in rows.collect_schema():
                        found[name] = list(_LINKS) if name == "links" else ["visitor"]
        return found

    @contextmanager
    def naming_damage(self, name: str = FOLDER) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, pl.exceptions.PolarsError):
            raise InputError(
                f"{self.folder / name} is damaged. Restore it, or make the folder again."
            ) from None

    @contextmanager
    def reading(self, table: str) -> Iterator[pl.LazyFrame]:
        """With ids as text: an Enum would list erased ones in any file that it is written to."""
        with self.naming_damage(file := f"{table}.parquet"):
            rows = scan_parquet(self.folder / file)
            yield rows.with_columns(pl.col(pl.Enum, pl.Categorical).cast(pl.String))

    @cached_property
    def _spellings(self) -> pl.DataFrame:
        """Every id as the folder spells it, and its hash."""
        with self.naming_damage():
            found = [self.history.ids()]
        for table, columns in self.tables.items():
            with self.reading(table) as rows:
                found += rows.select(columns).unique().collect(engine="streaming").get_columns()
        names = pl.concat(found).unique().drop_nulls()
        return pl.DataFrame({"name": names, "hash": self.key.of_kept(names)})

    def hashes(self, names: pl.Series) -> pl.Series:
        return names if self._holds_hashes else names.replace_strict(*self._spellings, default=None)

    def names(self, hashes: Collection[str]) -> list[str]:
        if self._holds_hashes:
            return list(hashes)
        return self._spellings.filter(pl.col("hash").is_in(list(hashes)))["name"].to_list()

    def naming(self, table: str, hashes: Collection[str]) -> pl.Expr:
        """Whether a row names one of them."""
        names = pl.Series(self.names(hashes), dtype=pl.String).implode()
        return pl.any_horizontal(pl.col(self.tables[table]).is_in(names)).fill_null(False)

    def rows_of(self, hashes: Collection[str]) -> dict[str, pl.DataFrame]:
        """Their rows as they are stored, for each table that has any."""
        with self.naming_damage():
            found = self.history.of(self.names(hashes))
        for table in self.tables:
            with self.reading(table) as rows:
                found[table] = rows.filter(self.naming(table, hashes)).collect(engine="streaming")
        return {table: rows for table, rows in found.items() if rows.height}

    def spelled_links(self) -> pl.DataFrame:
        """Logins and their devices, in the order listed."""
        if "links" in self.tables:
            with self.reading("links") as rows:
                return rows.select(*_LINKS).collect()
        with self.naming_damage():
            links = self.history.read("links")
        return pl.DataFrame(schema=_LINKS) if links is None else links.select(*_LINKS)

    def links(self) -> pl.DataFrame:
        """The same as hashes."""
        return pl.DataFrame([self.hashes(ids).alias(ids.name) for ids in self.spelled_links()])
