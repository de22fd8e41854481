"""A file's text in any encoding as blocks of UTF-8, so that no file need fit in memory."""

import codecs
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import charset_normalizer

from footfall.errors import InputError
from footfall.io.damage import check_expansion
from footfall.tables import MAX_RECORD_BYTES

BLOCK_BYTES = 8 << 20  # the allocator reuses blocks of this size, and maps larger ones afresh
HEAD_BYTES = 1 << 16
# One old client's Latin-1 user name must not decide how a whole log is read.
STRAY_BYTES = "footfall-latin-1"
_NO_CELLS = re.compile(rb"[\s,;|`]*")


def _as_latin_1(problem: UnicodeError) -> tuple[str, int]:
    assert isinstance(problem, UnicodeDecodeError)
    return problem.object[problem.start : problem.end].decode("latin-1"), problem.end


codecs.register_error(STRAY_BYTES, _as_latin_1)


@contextmanager
def unpacked(file: Path, buffering: int = -1) -> Iterator[io.BufferedReader]:
    with file.open("rb", buffering) as stream:
        is_packed = file.suffix.lower() == ".gz"
        yield cast(io.BufferedReader, gzip.GzipFile(fileobj=stream) if is_packed else stream)


def _byte_blocks(file: Path) -> Iterator[bytes]:
    with unpacked(file) as stream:
        while block := _block(stream):
            if isinstance(stream, gzip.GzipFile):
                check_expansion(str(file), file.stat().st_size, stream.tell())
            yield block


def _block(stream: IO[bytes]) -> bytes:
    """Up to a line's end, so that no character is cut in two."""
    if len(block := stream.read(BLOCK_BYTES)) < BLOCK_BYTES:
        return block
    end = stream.readline(MAX_RECORD_BYTES)
    is_wide = b"\0" in block[:64]
    return block + (end + stream.read(-(len(block) + len(end)) % 4 * is_wide))


def read_bytes(file: Path) -> bytes:
    return b"".join(_byte_blocks(file))


def as_utf8(data: bytes, origin: str) -> bytes:
    """Text in any encoding as UTF-8 with plain line ends."""
    return b"".join(_as_utf8(iter([data]), origin))


def _as_utf8(blocks: Iterator[bytes], origin: str) -> Iterator[bytes]:
    """The first block that is not ASCII tells the encoding."""
    decoder, has_newlines = None, None
    for block in blocks:
        if decoder is not None or not block.isascii() or b"\0" in block[:4]:
            decoder = decoder or codecs.getincrementaldecoder(_encoding(block, origin))(STRAY_BYTES)
            block = decoder.decode(block).encode()
        if has_newlines is None:
            block, has_newlines = block.removeprefix(codecs.BOM_UTF8), b"\n" in block[:HEAD_BYTES]
        yield block if has_newlines else block.replace(b"\r", b"\n")


def _encoding(data: bytes, origin: str) -> str:
    """The detector is not asked about valid UTF-8: it takes a few accents for Korean."""
    try:
        if b"\0" not in data[:4] and data.decode():
            return "utf-8"
    except UnicodeDecodeError:
        pass
    match = charset_normalizer.from_bytes(data).best()
    if match is None:
        raise InputError(f"{origin} is not text. Save it as CSV in UTF-8, Parquet or xlsx.")
    return match.encoding


def text_blocks(file: Path) -> Iterator[tuple[bytes, bool]]:
    """Whole lines, and whether they are the file's last. A blank file has none."""
    blocks = _as_utf8(_byte_blocks(file), str(file))
    block = next(blocks, b"")
    for more in blocks:
        end = block.rfind(b"\n") + 1
        # Empty rows stay with those before them, so that a totals row is seen to be the last.
        if end == 0 or (len(block) < 2 * BLOCK_BYTES and _NO_CELLS.fullmatch(more)):
            block += more
        else:
            yield block[:end], False
            block = block[end:] + more
    if block and not block.isspace():
        yield block, True
