"""An analysis folder's `history/`: its inputs as they were read, under the folder's own ids.

A log is kept in pieces, so that adding a day rewrites nothing. Each piece is in order of visitor
and time, and has an index of its visitors beside it. Two pieces may hold the same row.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Self

import polars as pl

from footfall.io.ids import as_text
from footfall.io.paths import put, scan_parquet
from footfall.store.shield import id_columns
from footfall.tables import LOGS, SCHEMAS

FOLDER = "history/"
CACHE = "cache/"  # beside it, and only repeats what the rest holds
VENUE = f"{FOLDER}venue.json"
# The server unpacks one group of a piece to reach one visitor.
_ROWS_A_GROUP = 16_384
_EXTENT = {"rows": pl.len().cast(pl.Int64), "first": pl.min("time"), "last": pl.max("time")}


class History:
    """`files` gives where each file now lies, by its name in the folder.

    Nothing is changed in place: a method that writes takes a folder `into`, and updates `files`.
    """

    def __init__(self, files: Mapping[str, Path]) -> None:
        self.files = dict(files)

    @classmethod
    def open(cls, folder: Path, manifest: Mapping[str, Any]) -> Self:
        return cls({name: folder / name for name in manifest["files"] if name.startswith(FOLDER)})

    @property
    def is_whole(self) -> bool:
        """Whether the analysis can be made again from it. Format 1 kept only some tables."""
        return VENUE in self.files

    @property
    def names(self) -> list[str]:
        """Of the tables that it holds."""
        return [name for name in SCHEMAS if self.pieces(name)]

    @property
    def logs(self) -> list[str]:
        return [name for name in LOGS if self.pieces(name)]

    def pieces(self, table: str) -> list[str]:
        """The files that hold a table's rows. All but logs have one."""
        own = re.compile(rf"{FOLDER}{table}(/\d+)?\.parquet")
        return sorted(filter(own.fullmatch, self.files))

    def scan(self, table: str) -> pl.LazyFrame:
        pieces = (scan_parquet(self.files[name]) for name in self.pieces(table))
        return pl.concat(pieces, how="diagonal_relaxed")

    def read(self, table: str) -> pl.DataFrame | None:
        return self.scan(table).collect() if self.pieces(table) else None

    def index(self, piece: str) -> pl.DataFrame:
        """visitor, rows, first, last: in the piece's order. The times are those of starts."""
        if (name := _index_of(piece)) in self.files:
            return scan_parquet(self.files[name]).collect()
        rows = scan_parquet(self.files[piece])
        return rows.group_by("visitor", maintain_order=True).agg(**_EXTENT).collect()

    def span(self, log: str) -> tuple[int, int]:
        indexes = pl.concat(map(self.index, self.pieces(log)))
        return indexes.select(pl.min("first"), pl.max("last")).row(0)

    def ids(self, tables: Collection[str] = SCHEMAS) -> pl.Series:
        """Every visitor and login that is named in these tables."""
        found = [pl.Series(dtype=pl.String)]
        for table in filter(self.pieces, tables):
            if table in LOGS:
                found += [self.index(piece)["visitor"] for piece in self.pieces(table)]
            else:
                found += self.scan(table).select(id_columns(table)).unique().collect().get_columns()
        return pl.concat(found).unique()

    def of(self, ids: Collection[str]) -> dict[str, pl.DataFrame]:
        """Some visitors' rows, for each table that has any."""
        found = {}
        for table in filter(id_columns, self.names):
            pieces = [each for each in self.pieces(table) if self._may_name(table, each, ids)]
            frames = [scan_parquet(self.files[it]).filter(_naming(table, ids)) for it in pieces]
            if frames and (rows := pl.concat(frames, how="diagonal_relaxed").collect()).height:
                found[table] = rows.unique(maintain_order=True)
                if table in LOGS:
                    found[table] = found[table].sort("visitor", "time", maintain_order=True)
        return found

    def add_piece(self, log: str, rows: pl.DataFrame, into: Path) -> list[str]:
        """From rows in order of visitor and time. Returns the names of the new files."""
        taken = [int(Path(name).stem) for name in self.pieces(log) if Path(name).stem != log]
        piece = f"{FOLDER}{log}/{max(taken, default=-1) + 1:06d}.parquet"
        self._write_piece(piece, rows, into)
        return [piece, _index_of(piece)]

    def put_table(self, table: str, rows: pl.DataFrame, into: Path) -> None:
        self._write(f"{FOLDER}{table}.parquet", rows, into)

    def put_file(self, name: str, content: bytes, into: Path) -> None:
        with put(self._made(name, into)) as file:
            file.write(content)

    def without(self, ids: Collection[str], into: Path) -> Counter[str]:
        """Remove some visitors. Returns the rows removed from each table."""
        return self.remove(
            {table: _naming(table, ids) for table in filter(id_columns, self.names)},
            lambda table, piece: self._may_name(table, piece, ids),
            into,
        )

    def remove(
        self, unwanted: Mapping[str, pl.Expr], may_hold: Callable[[str, str], bool], into: Path
    ) -> Counter[str]:
        """Remove rows by table. Only the pieces that `may_hold` any are read."""
        removed = Counter[str]()
        for table, piece in ((name, it) for name in unwanted for it in self.pieces(name)):
            if not may_hold(table, piece):
                continue
            rows = scan_parquet(self.files[piece]).collect()
            kept = rows.filter(~unwanted[table])
            if kept.height == rows.height:
                continue
            removed[table] += rows.height - kept.height
            if table not in LOGS:
                self._write(piece, kept, into)
            elif kept.height:
                self._write_piece(piece, kept, into)
            else:
                for name in self.files.keys() & {piece, _index_of(piece)}:
                    del self.files[name]
                    (into / name).unlink(missing_ok=True)
        return removed

    def _may_name(self, table: str, piece: str, ids: Collection[str]) -> bool:
        return table not in LOGS or self.index(piece).filter(_naming(table, ids)).height > 0

    def _write_piece(self, piece: str, rows: pl.DataFrame, into: Path) -> None:
        self._write(piece, rows, into)
        if piece.count("/") > 1:  # the one piece of format 1 has no index
            runs = rows["visitor"].rle().struct.unnest()
            sizes = runs["len"].cast(pl.Int64)
            first, last = (rows["time"].gather(sizes.cum_sum() - back) for back in (sizes, 1))
            index = {"visitor": runs["value"], "rows": sizes, "first": first, "last": last}
            self._write(_index_of(piece), pl.DataFrame(index), into)

    def _write(self, name: str, rows: pl.DataFrame, into: Path) -> None:
        rows = rows.with_columns(as_text(column) for column in rows if column.dtype == pl.Object)
        with put(self._made(name, into)) as file:
            # As text, or the file would also list ids that have no row, an erased visitor's too.
            rows.lazy().with_columns(pl.col(pl.Enum).cast(pl.String)).sink_parquet(
                file, compression_level=1, row_group_size=_ROWS_A_GROUP, statistics=False
            )

    def _made(self, name: str, into: Path) -> Path:
        self.files[name] = into / name
        self.files[name].parent.mkdir(parents=True, exist_ok=True)
        return self.files[name]


def _index_of(piece: str) -> str:
    return piece.replace(".parquet", ".visitors.parquet")


def _naming(table: str, ids: Collection[str]) -> pl.Expr:
    listed = pl.Series(list(ids), dtype=pl.String).implode()
    return pl.any_horizontal(pl.col(id_columns(table)).is_in(listed)).fill_null(False)
