import resource
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from boundaries import DAYS, PLACES, day, messy_positions, messy_presence
from helpers import dated, steady
from serving import Workers

import footfall
from footfall import InputError
from footfall.analysis import earlier, tracing
from footfall.cli import main
from footfall.store.history import History

TIME = pl.col("time")
OF_PARTIES = ("part", "company")
LOGS = {
    "presence": (messy_presence(10), {"places": PLACES}),
    "in hours": (messy_presence(11), {"places": PLACES, "opening_hours": "9:00-2:00"}),
    "check-ins": (messy_presence(12), {"checkins": True, "visit_gap": "3h"}),
    "positions": (messy_positions(13), {"stop_radius": 10, "min_stay": 3600, "visit_gap": 1800}),
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def continued(monkeypatch):
    """The parts whose earlier trace was used. Even a small log is then not traced again."""
    monkeypatch.setattr(earlier, "_CROWD_ROWS", 1)
    work, calls = tracing._continued, []
    monkeypatch.setattr(tracing, "_continued", lambda *each: (calls.append(1), work(*each))[1])
    return calls


@pytest.mark.parametrize(("log", "options"), LOGS.values(), ids=LOGS)
def test_day_after_day_gives_what_all_at_once_does(
    tmp_path, in_small_parts, without_models, same_tables, continued, log, options
):
    in_small_parts(log.height // 3)
    options = options | {"hash_scope": "one"}
    footfall.analyze(log.filter(day(DAYS - 3) > TIME), out=tmp_path / "daily", **options)
    # Each export overlaps the one before, and the last rows arrive before those before them.
    for since, until in ((DAYS - 3.5, DAYS - 2), (DAYS - 1, DAYS + 9), (DAYS - 2.2, DAYS - 0.9)):
        daily = footfall.update(
            tmp_path / "daily", log.filter(TIME.is_between(day(since), day(until)))
        )
    afresh = footfall.analyze(log, out=tmp_path / "afresh", **options)
    assert len(continued) >= 6
    same_tables(daily, afresh, but=OF_PARTIES)
    for name, counts in afresh.manifest["rows"].items():
        assert daily.manifest["rows"][name]["used"] == counts["used"]
    if "checkins" not in options and "places" in options:
        assert "repeated long days" in daily["visits"]["reason"]


def test_a_malls_last_day_is_added_without_training(
    tmp_path, mall_folder, mall_analysis, same_tables, continued
):
    last = pl.read_parquet(mall_folder / "presence.parquet")["time"].max() - timedelta(hours=30)
    for name, rows in {"before": last > TIME, "after": last <= TIME}.items():
        shutil.copytree(mall_folder, tmp_path / name, ignore=shutil.ignore_patterns("truth"))
        for file in (tmp_path / name).glob("*.parquet"):
            if "time" in (table := pl.read_parquet(file)).columns:
                table.filter(rows).write_parquet(file)
    out = tmp_path / "out"
    footfall.analyze(tmp_path / "before", out=out, like=mall_analysis.folder)
    models = contents(out / "models")
    updated = footfall.update(out, tmp_path / "after")
    assert continued
    assert contents(out / "models") == models
    same_tables(updated, mall_analysis, but=(*OF_PARTIES, "accuracy", "contexts", "intent"))
    assert updated["intent"]["visit"].equals(mall_analysis["intent"]["visit"])
    assert {name: it["used"] for name, it in updated.manifest["rows"].items()} == {
        name: it["used"] for name, it in mall_analysis.manifest["rows"].items()
    }
    found, expected = (set(each["parties"]["visit"]) for each in (updated, mall_analysis))
    assert len(found & expected) > 0.95 * len(found | expected)

    visits = updated["visits"].filter(kind="visitor")
    regular = visits.filter(pl.col("start") > last, pl.len().over("visitor") > 2)["visitor"][0]
    key = footfall.store.shield.Shield.of(out).hasher
    ids = pl.read_parquet(mall_folder / "truth/visitors.parquet")["visitor"]
    raw = ids.filter(footfall.io.ids.VisitorNames(key)(ids) == regular).item()
    same_tables(footfall.update(out, retrain=True), mall_analysis)
    with (
        Workers(out) as pieces,
        Workers(shutil.copytree(mall_analysis.folder, tmp_path / "copy")) as whole,
    ):
        assert pieces.visitor(raw, "/next") == whole.visitor(raw, "/next")


def test_the_same_file_twice_changes_nothing(tmp_path, without_models, capsys):
    (tmp_path / "logs").mkdir()
    messy_presence(14).write_csv(tmp_path / "logs/presence.csv")
    PLACES.write_csv(tmp_path / "logs/places.csv")
    footfall.analyze(tmp_path / "logs", out=tmp_path / "out")
    before = contents(tmp_path)
    with pytest.raises(SystemExit, match="0"):
        main(["update", str(tmp_path / "out"), str(tmp_path / "logs")])
    assert "has all these rows already" in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_a_later_file_is_read_as_the_earlier_ones_were(tmp_path, without_models):
    def write(name, address, *dates):
        rows = "".join(f"{address},{date} 10:00,shop\n" for date in dates)
        (tmp_path / name).write_text("tag,time,place\n" + rows)
        return tmp_path / name

    first = write("a.csv", "AA:BB:CC:00:11:22", "30/03/2026", "31/03/2026")
    footfall.analyze(first, out=tmp_path / "out", keep_ids=True, column="visitor=tag")
    visits = footfall.update(tmp_path / "out", write("b.csv", "aabb.cc00.1122", "01/04/2026"))[
        "visits"
    ]
    assert visits["start"].dt.month().to_list() == [3, 3, 4]
    assert visits["visitor"].unique().to_list() == ["AA:BB:CC:00:11:22"]


def test_newer_descriptions_and_readings_replace_older_ones(tmp_path, without_models):
    def counts(*entries):
        return pl.DataFrame(
            {"time": [datetime(2026, 1, 5 + n) for n in range(len(entries))]}
        ).with_columns(entries=pl.Series(entries))

    def listed(staff):
        return pl.DataFrame({"visitor": ["shop-0-0"], "staff": [staff], "surname": ["Private"]})

    out = tmp_path / "out"
    first = footfall.analyze(
        dated(*steady(3)), out=out, counts=counts(40, 10), visitors=listed("yes")
    )
    assert first["summary"]["staff"].item() == 1
    later = footfall.update(out, counts=counts(40, 40, 40), visitors=listed("no"))
    assert later["summary"].select("staff", "people").row(0) == (0, 120)
    assert later.manifest["rows"]["counts"]["not_used"] == {
        "replaced by a newer row": 1,
        "duplicate": 1,
    }


def test_options_change_without_the_log(tmp_path, without_models, same_tables):
    log = messy_presence(15)
    footfall.analyze(log, out=tmp_path / "out", keep_ids=True)
    changed = footfall.update(tmp_path / "out", visit_gap="5m", places=PLACES)
    afresh = footfall.analyze(
        log, out=tmp_path / "new", keep_ids=True, visit_gap="5m", places=PLACES
    )
    same_tables(changed, afresh)


def cut_short(file):
    file.write_bytes(file.read_bytes()[:20])


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("cache/0000.stays.parquet", Path.unlink),
        ("cache/0000.runs.parquet", cut_short),
        ("cache/parts.json", cut_short),
        ("parties.parquet", Path.unlink),
    ],
)
def test_what_can_be_worked_out_again_may_be_lost(
    tmp_path, without_models, same_tables, continued, name, spoil
):
    log = messy_presence(16)
    footfall.analyze(log.filter(day(DAYS - 1) > TIME), out=tmp_path / "out", keep_ids=True)
    spoil(tmp_path / "out" / name)
    updated = footfall.update(tmp_path / "out", log)
    assert not continued
    same_tables(updated, footfall.analyze(log, out=tmp_path / "new", keep_ids=True), OF_PARTIES)


def test_a_history_that_lacks_a_piece_is_never_analysed(tmp_path, without_models):
    log, out = messy_presence(16), tmp_path / "out"
    footfall.analyze(log.filter(day(1) > TIME), out=out)
    visits = footfall.update(out, log)["visits"].height
    cut_short(piece := out / "history/presence/000001.parquet")
    with pytest.raises(InputError, match=r"000001\.parquet is missing or damaged"):
        footfall.update(out, retrain=True)
    piece.unlink()
    footfall.forget(out, log["visitor"][0])
    assert footfall.Analysis(out)["visits"].height > 0.9 * visits
    with pytest.raises(InputError, match="lacks some of its inputs"):
        footfall.update(out, retrain=True)


@pytest.mark.parametrize("room", [2_000, 6_000])
def test_a_full_disk_is_named_and_loses_nothing(tmp_path, without_models, room):
    log, out = messy_presence(16), tmp_path / "out"
    footfall.analyze(log.filter(day(1) > TIME), out=out)
    before, limits = contents(out), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            footfall.update(out, log)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(out) == before
    assert footfall.update(out, log).manifest["rows"]["presence"]["used"] > 0.9 * log.height


def test_the_grid_of_spots_stays_as_a_fleet_moves_on(tmp_path, without_models, same_tables):
    def moored(ships, days, north):
        return pl.DataFrame(
            {"visitor": f"ship {n}", "time": day(days) + timedelta(minutes=10 * step)}
            | {"lat": north + n / 300, "lon": 32.3}
            for n in range(ships)
            for step in range(30)
        )

    first, later, options = moored(8, 0, 31.0), moored(20, 1, 31.4), {"stop_radius": 50}
    footfall.analyze(first, out=tmp_path / "daily", keep_ids=True, **options)
    afresh = footfall.analyze(
        pl.concat([later, first]), out=tmp_path / "afresh", keep_ids=True, **options
    )
    assert afresh["stays"].height == 28
    same_tables(footfall.update(tmp_path / "daily", later), afresh, OF_PARTIES)


def test_rows_past_the_retention_period_leave_no_trace(tmp_path, without_models):
    today = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    ages = {"long-gone": [50], "lapsed": [20], "regular": [50, 20, 2], "clerk": [20]}
    log = pl.DataFrame(
        [(who, today - timedelta(days=age), "shop") for who in ages for age in ages[who]],
        ["visitor", "time", "place"],
        orient="row",
    )
    tables = {
        "visitors": pl.DataFrame({"visitor": list(ages), "staff": [False, False, False, True]}),
        "links": pl.DataFrame({"id": ["lapsed-login", "login"], "visitor": ["lapsed", "regular"]}),
    }

    def stored(analysis):
        files = (pl.read_parquet(path) for path in analysis.folder.rglob("*.parquet"))
        return "".join(table.write_json() for table in files)

    first = footfall.analyze(log, out=tmp_path / "out", keep_ids=True, retention="30d", **tables)
    assert first.manifest["rows"]["presence"]["not_used"] == {"older than --retention": 2}
    assert "long-gone" not in stored(first)
    assert "lapsed-login" in stored(first)
    later = footfall.update(tmp_path / "out", log, retention="10d")
    assert "lapsed" not in stored(later)
    assert later["visits"]["visitor"].to_list() == ["regular"]
    assert {*History.open(later.folder, later.manifest).ids()} == {"regular", "login", "clerk"}
    with pytest.raises(InputError, match="older than --retention"):
        footfall.update(tmp_path / "out", retention="1d")
    with pytest.raises(InputError, match="such as 90d"):
        footfall.update(tmp_path / "out", retention=90)


def test_analysing_again_keeps_the_retention_period(tmp_path, without_models):
    times = [datetime.now() - timedelta(days=age) for age in (50, 40, 3, 2)]
    log = pl.DataFrame({"visitor": "ana", "time": times, "place": "shop"})
    footfall.analyze(log[:3], out=tmp_path / "out", retention="30d")
    footfall.update(tmp_path / "out", log)
    assert footfall.analyze(log, out=tmp_path / "out")["visits"].height == 2


def test_analyze_does_not_replace_the_only_copy_of_earlier_days(tmp_path, without_models):
    log, out = messy_presence(18), tmp_path / "out"
    first, rest = log.filter(day(2) > TIME), log.filter(day(2) <= TIME)
    footfall.analyze(rest, out=out)
    footfall.analyze(first, out=out)
    visits = footfall.update(out, rest)["visits"]
    for part in (first, rest):
        with pytest.raises(InputError, match="footfall update"):
            footfall.analyze(part, out=out)
    assert footfall.analyze(log, out=out)["visits"].equals(visits)


def test_erased_rows_are_counted_as_not_used(tmp_path, without_models):
    footfall.analyze(log := dated(*steady(3)), out=tmp_path / "out")
    footfall.forget(tmp_path / "out", gone := log["visitor"][0])
    counts = footfall.Analysis(tmp_path / "out").manifest["rows"]["presence"]
    assert counts["not_used"] == {"erased visitor": log.filter(visitor=gone).height}


@pytest.mark.parametrize("order", [("wifi", "clicks"), ("clicks", "wifi")])
def test_a_file_of_another_table_is_known_by_its_columns(tmp_path, without_models, order):
    for name, column in {"wifi": "place", "clicks": "item"}.items():
        (tmp_path / f"{name}.csv").write_text(f"visitor,time,{column}\nana,2026-03-07 10:00,a\n")
    footfall.analyze(tmp_path / f"{order[0]}.csv", out=tmp_path / "out")
    updated = footfall.update(tmp_path / "out", tmp_path / f"{order[1]}.csv")
    assert list(updated.manifest["rows"]) == ["presence", "interactions"]
    assert updated["stays"]["place"].to_list() == ["a"]


def test_a_mistaken_update_loses_nothing(tmp_path, without_models):
    out, log = tmp_path / "out", messy_positions(17, visitors=5)
    footfall.analyze(log, out=out)
    before = contents(tmp_path)
    degrees = log.select("visitor", "time", lat=pl.lit(1.3), lon=pl.lit(103.8))
    for source, options, message in (
        (degrees, {}, "same kind of coordinates"),
        (log.with_columns(TIME.dt.replace_time_zone("UTC")), {}, "absolute times"),
        (log.with_columns(time=1.0), {}, "plain seconds"),
        (log, {"keep_ids": True}, "cannot change --keep-ids"),
        (tmp_path / "nothing.csv", {}, "nothing.csv"),
    ):
        with pytest.raises(InputError, match=message):
            footfall.update(out, source, **options)
    with pytest.raises(InputError, match="not a footfall analysis"):
        footfall.update(tmp_path / "typo", log)
    assert contents(tmp_path) == before
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_folder_of_format_1_opens_and_says_how_to_update_it(format_1):
    analysis = footfall.Analysis(format_1 / "results")
    assert analysis.manifest["format_version"] == 1
    assert all(analysis[name].height == rows for name, rows in analysis.manifest["tables"].items())
    with pytest.raises(InputError, match="analyze once more"):
        footfall.update(format_1 / "results", format_1 / "logs")
