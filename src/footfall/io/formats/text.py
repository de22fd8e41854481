"""An export's text, a block at a time, so that no file need fit in memory."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from footfall.errors import InputError
from footfall.io.blocks import STRAY_BYTES, unpacked
from footfall.io.damage import check_expansion, explaining_damage
from footfall.tables import MAX_RECORD_BYTES

_BLOCK = 1 << 22
_HEAD = 1 << 14
_TRAILING_SPACES = re.compile(r"(?<! ) ++\n")


@contextmanager
def _opened(file: Path, buffering: int = -1) -> Iterator[IO[str]]:
    with explaining_damage(file), unpacked(file, buffering) as stream:
        wide = stream.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        yield io.TextIOWrapper(stream, "utf-16" if wide else "utf-8-sig", STRAY_BYTES)


def head_of(file: Path) -> str:
    """Of a picture or the like only the start, since it is slow to decode."""
    with _opened(file, 2 * _HEAD) as stream:
        start = stream.read(256)
        return start if "\0" in start else start + stream.read(_HEAD)


def blocks(file: Path, ending: str = "\n", longest: int = MAX_RECORD_BYTES) -> Iterator[str]:
    """Whole records, each with its ending. What follows the last ending comes alone, last."""
    size, so_far, rest = file.stat().st_size, 0, ""
    with _opened(file) as stream:
        while more := stream.read(max(_BLOCK, min(len(rest), longest + 1 - len(rest)))):
            check_expansion(str(file), size, so_far := so_far + len(more))
            text = rest + more
            text = _TRAILING_SPACES.sub("\n", text) if " \n" in text else text
            whole, found, rest = text.rpartition(ending)
            if len(rest) > longest:
                raise InputError(
                    f"{file} has a record of over {longest >> 20} MB. "
                    "Check that it is the right file, or export it in smaller parts."
                )
            if found:
                yield whole + found
    if rest.strip():
        yield rest


def records(file: Path, ending: str = "\n") -> Iterator[pl.DataFrame]:
    """The `text` of each record, the `row` it begins on, and whether it is `unfinished`."""
    row, text = 1, pl.col("text")
    lines = text.str.count_matches("\n", literal=True).cast(pl.Int64) + len(ending)
    for block in blocks(file, ending):
        texts = pl.Series("text", [block.removesuffix(ending)]).str.split(ending).explode()
        yield (
            texts.to_frame()
            .with_columns(
                row=(lines.cum_sum() - lines + row).cast(pl.UInt32),
                unfinished=not block.endswith(ending),
            )
            .filter(text.str.contains(r"\S"))
        )
        row += block.count("\n")
