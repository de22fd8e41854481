"""A table reads the same however it was saved, or the error says why not."""

import gzip
import re

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from footfall import InputError, find_visits, read_table
from footfall.io import damage

CLEAN = (
    "visitor,time,place,dwell\n"
    "007,2026-03-14 10:00:00,Café,90.5\n"
    "7,2026-03-15 11:30:00,Shoes,1200\n"
    "a,2026-03-02 15:00:00,Café,60\n"
)


def read(tmp_path, content, name="log.csv", table="presence", **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, table, **options)


def dates(layout):
    return re.sub(r"(\d{4})-(\d\d)-(\d\d)", layout, CLEAN)


SAME = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "title": "Visitor export, March\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n") + ",,,\n",
    "totals": CLEAN + "Total,,,1350.5\n",
    "header again": CLEAN + CLEAN,
    "other headers": CLEAN.replace(
        "visitor,time,place,dwell", "User ID,TIMESTAMP,Zone,Duration (s)"
    ),
    "spaces": CLEAN.replace(",", ", "),
    "decomposed accent": CLEAN.replace("é", "e\u0301", 1),
    "day first": dates(r"\3/\2/\1"),
    "month first": dates(r"\2/\3/\1"),
    "dots": dates(r"\3.\2.\1"),
    "year first": dates(r"\1/\2/\3"),
    "month name": dates(r"\3 Mar \1"),
    "twelve-hour clock": CLEAN.replace("15:00:00", "3:00 PM"),
    "dwell as a clock": CLEAN.replace(",1200", ",0:20:00"),
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    assert_frame_equal(read(tmp_path, content), read(tmp_path, CLEAN))


def test_the_clean_file_keeps_ids_as_text(tmp_path):
    table = read(tmp_path, CLEAN)
    assert table["visitor"].to_list() == ["7", "007", "a"]
    assert (table["end"] - table["time"]).dt.total_milliseconds().to_list() == [
        1200000,
        90500,
        60000,
    ]


def test_a_few_accents_in_utf8_are_not_taken_for_another_script(tmp_path):
    name = "Nuë Dîbü-Tiçdügô 👩‍🔧"
    assert read(tmp_path, CLEAN.replace("Shoes", name))["place"][0] == name


@pytest.mark.parametrize("ending", ["parquet", "xlsx", "jsonl", "json", "csv.gz", "pandas"])
def test_every_format_gives_the_same_table(tmp_path, ending):
    clean = read(tmp_path, CLEAN)
    frame = pl.read_csv(
        CLEAN.encode(), try_parse_dates=True, schema_overrides={"visitor": pl.String}
    )
    path = tmp_path / f"log.{ending}"
    writers = {
        "parquet": frame.write_parquet,
        "xlsx": frame.write_excel,
        "jsonl": frame.write_ndjson,
        "json": frame.write_json,
        "csv.gz": lambda path: path.write_bytes(gzip.compress(CLEAN.encode())),
    }
    if ending in writers:
        writers[ending](path)
    assert_frame_equal(
        read_table(path if ending in writers else frame.to_pandas(), "presence"), clean
    )


def test_daily_files_are_one_table_and_settle_each_others_dates(tmp_path):
    (tmp_path / "a.csv").write_text("visitor,time,place\nv,01/02/2026 10:00,x\n")
    (tmp_path / "b.csv").write_text("Zone;MAC;Time\nx;v;13/02/2026 10:00\n")
    (tmp_path / "c.csv").write_text("visitor,time,place\n")
    (tmp_path / "README.txt").write_text("Exported nightly.")
    assert read_table(tmp_path, "presence")["time"].dt.day().to_list() == [1, 13]


def test_a_unit_in_the_header_is_applied(tmp_path):
    table = read(tmp_path, "visitor,time,x_cm,Y (ft)\na,1,250,10\n", table="positions")
    assert table.select("x", "y").row(0) == pytest.approx((2.5, 3.048))


def test_columns_can_be_named_and_joined(tmp_path):
    text = "tag,Date,Hour,place\na,2026-03-14,9,x\n"
    table = read(tmp_path, text, column={"visitor": "tag", "time": "Date+Hour"})
    assert str(table["time"][0]) == "2026-03-14 09:00:00"


BAD = {
    "row 3, column 'time': 'soon' is not a time": CLEAN.replace("2026-03-15 11:30:00", "soon"),
    "row 4, column 'dwell': 'long' is not a number": CLEAN.replace(",60", ",long"),
    "row 4, column 'dwell': '-60' is below zero": CLEAN.replace(",60", ",-60"),
    "row 2, column 'end': '1' is before the row's start": "visitor,time,end,place\na,5,1,x\n",
    "--day-first or --month-first": "visitor,time,place\na,01/02/2026 10:00,x\n",
    "--decimal point or --decimal comma": 'visitor,time,place,dwell\na,1,x,"1,200"\n',
    "--time-unit days": "visitor,time,place\na,46083.416667,x\n",
    "'user_id' and 'mac' could each be the visitor": "user_id,mac,time,place\na,b,1,x\n",
    "--column time=Date+Hour": "visitor,Date,Hour,place\na,2026-03-14,9,x\n",
    "--column time=Date+Time": "visitor,Date,Time,place\na,2026-03-14,09:30,x\n",
    "--column place=HEADER": "visitor,time\na,1\n",
    "row 3: 'more' lies past the last column": CLEAN.replace("1200", "1200,more"),
    "row 3: a quotation mark is out of place": CLEAN.replace("Shoes", '"Shoes'),
    "a spreadsheet has rounded": CLEAN.replace("007", "1.23457E+11"),
    "is not a time": "visitor,time,place\na,2026-03-14 10:00 CST,x\n",
    "log.csv is empty": "",
}


@pytest.mark.parametrize(("message", "content"), BAD.items(), ids=BAD)
def test_a_bad_file_names_the_place_and_the_remedy(tmp_path, message, content):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        read(tmp_path, content)
    assert "log.csv" in str(caught.value)


@pytest.mark.parametrize("name", ["x.parquet", "x.xlsx", "x.csv.gz", "x.jsonl", "x.csv"])
def test_damaged_files_are_refused(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read(tmp_path, bytes(range(256)) * 9, name)


def test_a_compression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(damage, "EXPANSION_ALLOWANCE", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        read(tmp_path, gzip.compress(b"0" * 5_000_000), "x.csv.gz")


def test_deep_json_is_refused(tmp_path):
    with pytest.raises(InputError, match="nested too deeply"):
        read(tmp_path, '{"a":' * 50_000 + "1" + "}" * 50_000, "x.jsonl")


def test_a_column_choice_that_fits_no_table_is_a_mistake(tmp_path):
    with pytest.raises(InputError, match="--column visitor=wifi"):
        read(tmp_path, CLEAN, column=["visitor=wifi"])


def test_every_row_not_used_is_counted_with_its_reason(tmp_path):
    extra = ",2026-03-14 10:00,x,1\nb,,x,1\nb,never,x,1\n\n" + CLEAN.splitlines()[1] + "\n"
    (tmp_path / "log.csv").write_text(CLEAN + extra)
    counts = find_visits(tmp_path / "log.csv", skip_bad_rows=True).row_counts["presence"]
    reasons = ["no visitor", "no time", "unreadable time", "empty row", "duplicate"]
    assert (counts.read, counts.used, counts.not_used) == (8, 3, dict.fromkeys(reasons, 1))
