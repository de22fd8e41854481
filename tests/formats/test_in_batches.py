"""Exports read in batches give what they give whole."""

from collections import Counter

import polars as pl
import pytest
from formats import writers
from formats.reading import ANA, BO, T0, saved
from polars.testing import assert_frame_equal

from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.formats import reading
from footfall.io.reader import Reader
from footfall.options import ReadOptions
from footfall.tables import SCHEMAS


def read(reader, source, name, rows=None):
    schema, clock = SCHEMAS[name], Clock("UTC")
    tables = (
        list(reader.batches(source, schema, rows=rows)) if rows else [reader.read(source, schema)]
    )
    for table in tables:
        reader.settle(table, clock)
    not_used = sum((Counter(table.counts.not_used) for table in tables), Counter())
    return pl.concat(table.typed(clock) for table in tables).sort(pl.all()), not_used


def test_payloads_are_read_a_few_files_at_a_time(tmp_path, monkeypatch):
    for hour in range(6):
        fixes = [(who, T0 + 3600 * hour + n, n, 1.0, "1") for who in (ANA, BO) for n in range(9)]
        tag = writers.meraki_payload([{}], type="BLE")
        saved(tmp_path, writers.meraki(fixes) + writers.lines([tag]), f"log/{hour}.jsonl")
    searches = saved(tmp_path, writers.squid([(ANA, T0 + 5, "tea"), (BO, T0 + 18_005, "ink")]))
    sources = {"positions": tmp_path / "log", "searches": searches}
    whole = Reader(ReadOptions())
    expected = [read(whole, source, name) for name, source in sources.items()]
    assert expected[0][1] == {"Bluetooth device": 6} and expected[1][0].height == 2

    at_once, real = [], reading.Export
    monkeypatch.setattr(reading, "_GROUP_BYTES", 2 * (tmp_path / "log/0.jsonl").stat().st_size)
    monkeypatch.setattr(
        reading, "Export", lambda files, *a, **k: at_once.append(len(files)) or real(files, *a, **k)
    )
    batched = Reader(ReadOptions())
    for (name, source), (rows, not_used) in zip(sources.items(), expected, strict=True):
        found = read(batched, source, name, rows=25)
        assert_frame_equal(found[0], rows)
        assert found[1] == not_used
    assert max(at_once) == 2


def test_a_bad_record_in_a_later_batch_is_named(tmp_path):
    stays = [(ANA, T0 + n, T0 + n + (1 if n != 40 else 10**8), f"ap{n}") for n in range(50)]
    dump = saved(tmp_path, writers.radacct(stays), "radacct.csv")
    with pytest.raises(InputError, match=r"radacct\.csv, row 42,"):
        read(Reader(ReadOptions()), dump, "presence", rows=7)
