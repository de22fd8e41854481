"""A log read in batches is the log read whole."""

import gzip
import json
import logging
import random
from collections import Counter
from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from footfall.errors import InputError
from footfall.io import blocks, delimited, reader
from footfall.io.clock import Clock
from footfall.io.reader import Reader
from footfall.options import ReadOptions
from footfall.tables import LOGS, SCHEMAS

KINDS = [SCHEMAS[name] for name in LOGS]
ZONE = "Europe/Paris"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that a small file has many blocks, and its first rows do not tell everything."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 700)
    monkeypatch.setattr(reader, "_FAIR_SAMPLE", 20)
    monkeypatch.setattr(reader, "_SURVEY_ROWS", 40)


def settled(tables, reading):
    """All rows as text and numbers in one order, the rows read, and those not used."""
    frames, read, not_used = [], 0, Counter()
    for table in tables:
        reading.settle(table, Clock(ZONE, table.elapsed), whole=False)
        frames.append(table.rows.with_columns(pl.col(pl.Enum).cast(pl.String)))
        read += table.counts.read
        not_used.update(table.counts.not_used)
    rows = pl.concat(frames, how="diagonal")
    return rows.select(sorted(rows.columns)).sort(pl.all()), read, not_used


def whole(source, learned=None, **options):
    reading = Reader(ReadOptions(**options), learned=learned)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", 1 << 24)
        return settled([reading.read(source, *KINDS)], reading)


def in_batches(source, rows, learned=None, **options):
    reading = Reader(ReadOptions(**options), learned=learned)
    return settled(reading.batches(source, *KINDS, rows=rows), reading)


def assert_alike(found, expected):
    assert_frame_equal(found[0], expected[0])
    assert found[1:] == expected[1:]


def random_log(draw, height=120):
    """Days 1 to 20 in order, so that the first rows do not say which part of a date is the day."""
    layout = draw.choice(["%Y-%m-%d %H:%M:%S", "%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%s", "%s000"])
    mark = draw.choice(".,")
    rows = []
    for n in range(height):
        time = datetime(2026, 3, 1) + timedelta(minutes=240 * n + draw.randrange(200))
        seconds = int((time - datetime(1970, 1, 1)).total_seconds())
        x = f"{draw.uniform(1, 90):.3f}" if n < 70 else f"{draw.uniform(0, 9):.1f}"
        rows.append(
            {
                "visitor": draw.choice(["a", "b", "007", 'c "d"', "e\nf", "g,h;i", None]),
                "time": time.strftime(layout.replace("%s", str(seconds))),
                "x": x.replace(".", mark),
                "y": draw.choice(["1", "2", "3", "4", None, "bad"]),
                "floor": "Étage é" if n > 60 else "1",
            }
        )
    return pl.DataFrame(rows)


def as_csv(log, draw):
    separator, end = draw.choice(",;\t"), draw.choice(["\n", "\r\n"])
    parts = [
        part.write_csv(separator=separator, line_terminator=end, include_header=not n)
        + draw.choice(["", "", end, separator * 4 + end, separator.join(log.columns) + end])
        for n, part in enumerate(log.iter_slices(9))
    ]
    text = draw.choice(["", f"Report{end}{end}"]) + "".join(parts)
    text += draw.choice(["", f"Total{separator}9{end}", f"Total{separator}9{end}{end}"])
    return text.encode(draw.choice(["utf-8", "utf-8-sig", "utf-16"]))


def saved(log, kind, folder, draw):
    path = folder / f"log.{kind}"
    if kind == "csv":
        path.write_bytes(as_csv(log, draw))
    elif kind == "csv.gz":
        path.write_bytes(gzip.compress(as_csv(log, draw)))
    elif kind == "jsonl":
        lines = (json.dumps(row) + draw.choice(["\n", "\n\n", "\r\n"]) for row in log.to_dicts())
        path.write_text("".join(lines))
    elif kind == "parquet":
        log.write_parquet(path, row_group_size=13)
    elif kind == "xlsx":
        log.write_excel(path)
    elif kind == "folder":
        path.mkdir()
        for n, part in enumerate(log.iter_slices(11)):
            part.write_csv(path / f"{n:02}.csv") if n % 2 else part.write_parquet(
                path / f"{n:02}.pq"
            )
    else:
        return {"frame": log, "lazy": log.lazy(), "pandas": log.to_pandas()}[kind]
    return path


SOURCES = ["csv", "csv.gz", "jsonl", "parquet", "xlsx", "folder", "frame", "lazy", "pandas"]


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(SOURCES + ["csv"] * 4)))
def test_batches_hold_what_a_whole_read_does_and_can_be_skipped(seed, kind, tmp_path):
    draw = random.Random(seed)
    source, rows = saved(random_log(draw), kind, tmp_path, draw), draw.randrange(8, 50)
    expected = whole(source, skip_bad_rows=True)
    assert expected[0].height > 40 and expected[0]["x"].max() < 100
    assert_alike(in_batches(source, rows, skip_bad_rows=True), expected)
    every, rest = (
        list(Reader(ReadOptions(skip_bad_rows=True)).batches(source, *KINDS, rows=rows, skip=skip))
        for skip in (0, 2)
    )
    assert {table.counts.read for table in every[:-1]} == {rows}
    for one, other in zip(every[2:], rest, strict=True):
        assert_frame_equal(one.rows, other.rows)


@pytest.mark.parametrize("kind", SOURCES)
def test_a_bad_value_is_named_by_its_true_row(kind, tmp_path):
    draw = random.Random(kind)
    log = random_log(draw).with_columns(y=pl.lit("1"), visitor=pl.col("visitor").fill_null("z"))
    log[97, "y"] = "far"
    source, messages = saved(log, kind, tmp_path, draw), set()
    for read in (whole, lambda source: in_batches(source, 30)):
        with pytest.raises(InputError, match="'far' is not a number") as error:
            read(source)
        messages.add(str(error.value))
    assert len(messages) == 1


def write_lines(folder, header, lines, encoding="utf-8"):
    (folder / "log.csv").write_text("\n".join([header, *lines]) + "\n", encoding)
    return folder / "log.csv"


@pytest.mark.parametrize("stray", ['a,5,5" nails', 'a,5,"open'])
def test_a_stray_quote_is_named_by_its_line(stray, tmp_path):
    lines = [f'a,{n},"two\nlines"' for n in range(200)] + [stray] + ["a,1,b"] * 200
    with pytest.raises(InputError, match="row 402: a quotation mark"):
        in_batches(write_lines(tmp_path, "visitor,time,place", lines), 50)


ODD_STARTS = {
    "an unset clock": ("time", [1_775_000_000 + n if n // 10 != 4 else n for n in range(60)]),
    "seconds like serial dates": ("time", [f"{40000 + 500 * n}.12345" for n in range(60)]),
    "midnights": ("date", [f"2026-03-{1 + n % 28:02} {n // 40:02}:00:00" for n in range(60)]),
    "a slip": (
        "time",
        ["03/14/2026 10:00"] + [f"{1 + n // 3}/03/2026 1:{n:02}" for n in range(59)],
    ),
}


@pytest.mark.parametrize(("header", "times"), ODD_STARTS.values(), ids=ODD_STARTS)
def test_a_batch_unlike_the_rest_is_read_as_the_rest(header, times, tmp_path):
    lines = [f"v{n},{time},p" for n, time in enumerate(times)]
    path = write_lines(tmp_path, f"visitor,{header},place", lines)
    assert_alike(in_batches(path, 10, skip_bad_rows=True), whole(path, skip_bad_rows=True))


def test_minutes_after_midnight_are_not_taken_for_hours(tmp_path):
    lines = [f"v{n},2026-03-01,{1000 + n if n < 30 else n - 30},p" for n in range(50)]
    path, column = write_lines(tmp_path, "visitor,d,h,place", lines), {"time": "d+h"}
    assert_alike(in_batches(path, 10, column=column), whole(path, column=column))


def test_an_encoding_shows_only_late_in_the_file(tmp_path):
    places = ["hall"] * 300 + ["Кофейня на первом этаже"] * 300
    lines = [f"a,{n},{place}" for n, place in enumerate(places)]
    path = write_lines(tmp_path, "visitor,time,place", lines, "cp1251")
    assert in_batches(path, 200)[0].sort("time")["place"].to_list() == places


@pytest.mark.parametrize("zone", [ZONE, None])
def test_the_hour_that_repeats_is_not_cut(zone, tmp_path):
    clocks = [f"{hour:02}:{minute}" for hour in (1, 2, 2, 3, 9) for minute in (10, 20, 30, 40)]
    lines = [f"a,2026-10-25 {clock}:00,p{n}" for n, clock in enumerate(clocks)]
    path = write_lines(tmp_path, "visitor,time,place", lines)
    found = in_batches(path, 3, timezone=zone)
    assert_alike(found, whole(path))
    assert found[0]["time"].n_unique() == len(clocks)


def test_a_later_file_is_read_as_earlier_ones_unless_it_proves_otherwise(tmp_path):
    def first_row(line, learned):
        rows = whole(write_lines(tmp_path, "visitor|time|x|y", [line]), learned)[0]
        return rows.select(pl.from_epoch("time", "us").dt.month(), "x").row(0)

    earlier = Reader(ReadOptions())
    earlier.read(write_lines(tmp_path, "visitor|time|x|y", ["a|31/03/2026 10:00|1,5|1"]), *KINDS)
    learned = json.loads(json.dumps(earlier.learned))
    assert first_row("a|03/04/2026 10:00|1,250|1", learned) == (4, 1.25)
    assert first_row("a|03/04/2026 10:00|1.250|1", learned) == (4, 1250)
    assert first_row("a|03/24/2026 10:00|1.25|1", learned) == (3, 1.25)
    with pytest.raises(InputError, match="day first or month first"):
        first_row("a|03/04/2026 10:00|1|1", None)


def test_a_small_source_is_one_batch_and_columns_are_told_once(tmp_path, caplog):
    path = write_lines(tmp_path, "mac,ts,zone", [f"a,{n},p" for n in range(30)])
    [only] = Reader(ReadOptions()).batches(path, *KINDS, rows=30)
    assert_frame_equal(only.rows, Reader(ReadOptions()).read(path, *KINDS).rows)
    with caplog.at_level(logging.INFO, "footfall"):
        in_batches(path, 7)
    assert caplog.messages == ["Columns: visitor=mac, time=ts, place=zone."]


def test_no_more_of_a_file_is_parsed_than_a_batch_needs(tmp_path, monkeypatch):
    path = write_lines(tmp_path, "visitor,time,place", [f"a,{n},p" for n in range(5000)])
    parsed, real = [], delimited._Layout.sheet
    monkeypatch.setattr(
        delimited._Layout, "sheet", lambda *given: parsed.append(len(given[1])) or real(*given)
    )
    next(Reader(ReadOptions()).batches(path, *KINDS, rows=500, skip=8))
    assert 0 < sum(parsed) < path.stat().st_size / 2
