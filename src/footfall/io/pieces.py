"""Any source as pieces: runs of rows that are counted, but not yet read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from footfall import progress
from footfall.errors import InputError
from footfall.io.columns import MissingColumnsError
from footfall.io.files import file_pieces, files_of
from footfall.io.formats.catalog import Format, recognise
from footfall.io.formats.reading import Exports
from footfall.io.frames import frame_pieces
from footfall.io.paths import as_path, is_path
from footfall.io.sheet import HeaderFinder, Piece, Source
from footfall.wording import listed


class Pieces:
    """`wanted` names the tables that an export among the files may be read as."""

    def __init__(
        self,
        source: Source | Sequence[Path],
        find_header: HeaderFinder,
        exports: Exports,
        wanted: Sequence[str],
    ) -> None:
        self._source = [source] if is_path(source) else source
        self._find_header, self._exports, self._wanted = find_header, exports, wanted
        self._files: dict[Format | None, list[Path]] = {}
        for path in self._source if isinstance(self._source, list | tuple) else ():
            for file in files_of(as_path(path)):
                self._files.setdefault(exports.format_of(file, wanted), []).append(file)

    def __str__(self) -> str:
        is_listed = isinstance(self._source, list | tuple)
        return listed(map(str, self._source)) if is_listed else "the frame"  # type: ignore[arg-type]

    def all(self, sparing: bool = False) -> Iterator[Piece]:
        """`sparing` spends time to hold less in memory."""
        if not isinstance(self._source, list | tuple):
            yield from frame_pieces(self._source)
        for kind, files in self._files.items():
            if kind is None:
                yield from self._of_tables(files)
            else:
                yield from map(Piece.of, self._exports.sheets(kind, files, self._wanted, sparing))

    def again(self) -> Iterator[Piece]:
        """For a second look. Exports leave nothing open, and a pipe cannot be read twice."""
        if not isinstance(self._source, list | tuple):
            return frame_pieces(self._source)
        return self._of_tables([file for file in self._files.get(None, []) if file.is_file()])

    def _of_tables(self, files: Sequence[Path]) -> Iterator[Piece]:
        for done, file in enumerate(files):
            progress.step(f"Reading {file.name}", done, len(files))
            try:
                yield from file_pieces(file, self._find_header)
            except MissingColumnsError as missing:
                # An export's first line is a record, and must not be quoted as if it were a header.
                if (kind := recognise(file)) and set(kind.tables).isdisjoint(self._wanted):
                    raise InputError(
                        f"{file} holds {listed(kind.tables)} ({kind.title}), not "
                        f"{listed(self._wanted, 'or')}. Put it in one folder with the log, and "
                        "give that."
                    ) from None
                aside = " If it is not a part of this table, move or rename it." * (len(files) > 1)
                raise InputError(f"{file}: {missing}{aside}") from None
