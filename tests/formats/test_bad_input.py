"""Each parser, given what is cut off or garbled."""

import gzip
import random
import re
import zipfile
from functools import partial

import pytest
from formats import writers
from formats.reading import ANA, BO, T0, facts, not_used, saved
from formats.test_imdf import venue

import footfall
from footfall.io.formats.catalog import FORMATS
from footfall.tables import EXPORTS

STAYS = [(who, T0 + 900 * n, T0 + 900 * n + 700, "hall") for n in range(3) for who in (ANA, BO)]
SEARCHES = [(who, time, "tea") for who, time, *_ in STAYS]
CHECKINS = [("17", time, "4021") for _, time, *_ in STAYS[::2]]
FIXES = [(who, time, 1.5, 2.5, "1") for who, time, *_ in STAYS]
SAMPLES = {
    "radacct": writers.radacct(STAYS),
    "radius-detail": writers.detail(STAYS),
    "meraki": writers.meraki(FIXES[:3]) + writers.meraki(FIXES[3:]),
    "mist": writers.mist_zones(STAYS)
    + writers.mist_sessions(STAYS)
    + writers.mist_locations(FIXES) * 2,
    "unifi": writers.lines(writers.unifi_sessions(STAYS)),
    "ga4": writers.ga4(SEARCHES),
    "segment": writers.segment(SEARCHES),
    "squid": writers.squid(SEARCHES),
    "gowalla": writers.gowalla(CHECKINS),
    "foursquare": writers.foursquare(CHECKINS),
}
PRIVATE = [
    spell(who)
    for who in (ANA, BO)
    for spell in (str, writers.dashed, writers.address, writers.host)
] + ["mail.example", writers.SECRET]
ODD = [
    b"null",
    b"-1",
    b"1e999",
    b"9" * 25,
    b'""',
    b"[]",
    b"{}",
    b"NaN",
    b"true",
    b"\xff",
    b"\0",
    b"",
]
ODD += [b'"', b"\n", b"\t", b",", b"[" * 3000, b'"NaN"', b"1e300", b"0"]
ROUNDS = 25


def garbled(data, chance):
    for _ in range(chance.randint(1, 3)):
        values = list(re.finditer(rb'"[^"\n]*"(?!:)|[\w.:-]+|\[[^][]*\]|\s', data))
        start, end = chance.choice(values).span()
        data = data[:start] + chance.choice(ODD) + data[end + chance.choice([0, 0, 0, 40]) :]
    return data


def tells_clearly(read, path):
    """Any exception but an InputError fails the test."""
    try:
        read(path)
    except footfall.InputError as problem:
        assert path.name in str(problem)
        assert not [each for each in PRIVATE if each in str(problem)]


def test_every_format_is_tried():
    assert {*SAMPLES, "imdf"} == set(FORMATS) == set(EXPORTS)


@pytest.mark.parametrize("name", SAMPLES)
def test_garbled_files_give_clear_errors_only(tmp_path, name):
    chance, table = random.Random(name), FORMATS[name].tables[0]
    for round in range(ROUNDS):
        path = saved(tmp_path, garbled(SAMPLES[name].encode(), chance), "garbled")
        options = {"format": name, "skip_bad_rows": round % 2 == 0}
        tells_clearly(partial(footfall.read_table, table=table, **options), path)


def test_garbled_archives_give_clear_errors_only(tmp_path):
    chance, whole = random.Random(0), venue(tmp_path / "whole.zip")
    read = partial(footfall.read_table, table="places", format="imdf")
    for _ in range(ROUNDS):
        data = bytearray(whole.read_bytes())
        data[-chance.randrange(1, 600)] = chance.randrange(256)
        tells_clearly(read, saved(tmp_path, bytes(data), "packed.zip"))
        zipfile.ZipFile(whole).extractall(tmp_path / "map")
        member = chance.choice(sorted((tmp_path / "map").iterdir()))
        member.write_bytes(garbled(member.read_bytes(), chance))
        tells_clearly(read, tmp_path / "map")


@pytest.mark.parametrize("name", SAMPLES)
def test_a_last_line_that_is_cut_off_is_counted_and_skipped(tmp_path, name):
    table, whole = FORMATS[name].tables[0], SAMPLES[name]
    path = saved(tmp_path, whole[: -3 if name == "gowalla" else -16])
    assert facts(path, table)["format"].startswith(name)
    assert not_used(path, table)["cut off at the end of the file"] == 1
    footfall.read_table(path, table)


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "radacct"])
def test_a_bad_record_elsewhere_stops_the_run_at_its_row(tmp_path, name):
    table, whole = FORMATS[name].tables[0], SAMPLES[name]
    path = saved(tmp_path, f"{whole}{ANA} was here\n\n{whole}")
    row = whole.count("\n") + 1
    with pytest.raises(footfall.InputError, match=rf"export, row {row}: .*--skip-bad-rows"):
        footfall.read_table(path, table)
    assert not_used(path, table)["unreadable record"] == 1


def test_limits(tmp_path, monkeypatch):
    line = SAMPLES["squid"].encode()
    with pytest.raises(footfall.InputError, match="a record of over 16 MB"):
        footfall.read_table(saved(tmp_path, line + b"x" * (17 << 20)), "searches")
    monkeypatch.setattr("footfall.io.damage.EXPANSION_ALLOWANCE", 1000)
    monkeypatch.setattr("footfall.io.damage.MAX_EXPANSION", 20)
    with pytest.raises(footfall.InputError, match="unpacks to over"):
        footfall.read_table(saved(tmp_path, gzip.compress(line * 9000), "a.gz"), "searches")


@pytest.mark.parametrize("name", ["radius-detail", "radacct", "gowalla", "segment"])
def test_a_file_that_an_editor_saved_reads_alike(tmp_path, name):
    edited = SAMPLES[name].replace("\n", "  \r\n").encode("utf-16")
    tables = [
        footfall.read_table(saved(tmp_path, text), FORMATS[name].tables[0])
        for text in (SAMPLES[name], edited)
    ]
    assert tables[0].height > 2
    assert tables[0].equals(tables[1])


def test_indented_json_is_refused_at_the_row_of_its_mistake(tmp_path):
    text = '{\n "data": [\n  {"mac": "a", "assoc_time": 1, "duration": NaN}\n ]\n}\n'
    with pytest.raises(footfall.InputError, match="row 3: it is not valid JSON"):
        footfall.read_table(saved(tmp_path, text), "presence")
