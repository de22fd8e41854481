"""Writing a folder again without some visitors, and without working anything out afresh."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import msgspec
import polars as pl

from footfall import progress
from footfall.analysis.stock import NEEDS_RETRAINING, Ledger
from footfall.errors import InputError
from footfall.io.paths import is_remote, scan_parquet
from footfall.privacy.holdings import Holdings
from footfall.store import drafts
from footfall.store.absent import ERASED
from footfall.store.folders import ANALYSIS
from footfall.store.history import CACHE, FOLDER
from footfall.store.shield import Shield


def check_writable(folder: Path) -> None:
    """A read-only folder could still be renamed, and would then stay behind with all its rows."""
    if is_remote(folder):
        return
    real = folder.resolve()
    for each in (real.parent, real, *(path for path in real.rglob("*") if path.is_dir())):
        if not os.access(each, os.W_OK):
            raise InputError(f"{each} is read-only. Run footfall forget where it can be written.")


@contextmanager
def scrubbed(
    holdings: Holdings, hashes: set[str], theirs: dict[str, pl.DataFrame]
) -> Iterator[None]:
    """The new folder is ready when the block begins, and takes the old one's place if it ends well.

    `theirs` has their rows by table.
    """
    folder, shield = holdings.folder, Shield.of(holdings.folder)
    if not theirs and hashes <= shield.absent(ERASED):
        if not is_remote(folder):
            drafts.sweep(folder.resolve())
        yield
        return
    index = {name: fact for name, fact in holdings.index.items() if name != "files"}
    redone = (FOLDER, CACHE) if theirs else (FOLDER,)
    linked = {name: folder / name for name in holdings.files if not name.startswith(redone)}
    kind = replace(holdings.kind, version=index["format_version"])
    with kind.writing(folder, index, linked=linked) as draft:
        progress.step("Erasing")
        with holdings.naming_damage():
            removed = (history := holdings.history).without(holdings.names(hashes), draft)
        if "reading" in index:  # or the next report would count their rows as used
            ledger = msgspec.convert(index["reading"], Ledger)
            for table, rows in removed.items():
                ledger.count(table).drop(ERASED, rows)
            index["reading"] = asdict(ledger)
        linked |= history.files
        for table in theirs.keys() & holdings.tables.keys():
            _write_without(holdings, table, hashes, draft)
        if theirs and holdings.kind is ANALYSIS:
            # Imported here, so that an unknown visitor does not wait for the models' libraries.
            from footfall.privacy.remnants import drop_queries, drop_visits

            if "searches" in theirs:
                drop_queries(holdings, theirs["searches"], history, draft)
            for name in drop_visits(holdings, theirs, draft):
                del linked[name]
            index["tables"] = index["tables"] | _heights(draft)
            index[NEEDS_RETRAINING] = True
        for name, content in shield.leaving_out(hashes).files.items():
            (draft / name).write_bytes(content)
        yield


def _write_without(holdings: Holdings, table: str, hashes: set[str], draft: Path) -> None:
    (file := draft / f"{table}.parquet").parent.mkdir(parents=True, exist_ok=True)
    with holdings.reading(table) as rows, file.open("wb") as out:
        others = rows.filter(~holdings.naming(table, hashes))
        if table == "parties":  # one who is left alone came with nobody
            others = others.filter(pl.len().over("party") > 1)
        others.sink_parquet(out, compression_level=1)


def _heights(draft: Path) -> dict[str, int]:
    files = draft.glob("*.parquet")
    return {file.stem: scan_parquet(file).select(pl.len()).collect().item() for file in files}
