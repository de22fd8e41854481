"""Looking for ids wherever they could be."""

import json
import zipfile

import polars as pl

from footfall.io.ids import canonical
from footfall.store.key import hasher_of


def contents(*folders):
    """Every file's name and bytes, and what they unpack to, in lower case."""
    found = []
    for file in (file for folder in folders for file in folder.rglob("*") if file.is_file()):
        found += [file.name.encode(), file.read_bytes()]
        if file.suffix == ".parquet":
            rows = pl.read_parquet(file)
            # An Enum keeps ids that no row has.
            found.append(repr(list(rows.schema.items())).encode())
            texts = rows.select(~(pl.selectors.numeric() | pl.selectors.temporal()))
            found += [repr(column.unique().to_list()).encode() for column in texts]
        elif zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                found += map(archive.read, archive.namelist())
    return b"\n".join(found).lower()


def found_in(haystack, *needles):
    return [each for each in needles if each.lower().encode() in haystack]


def hashes(folder, *ids):
    return hasher_of(folder, index_of(folder))(canonical(pl.Series(ids))).to_list()


def index_of(folder):
    name = "manifest.json" if (folder / "manifest.json").exists() else "_import.json"
    return json.loads((folder / name).read_text())


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}
