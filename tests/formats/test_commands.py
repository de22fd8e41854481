"""`import` and `inspect`, and that nothing private gets past them or `analyze`."""

import shutil

import polars as pl
import pytest
from formats import writers
from formats.reading import ANA, T0, facts, saved
from polars.testing import assert_frame_equal

import footfall
from footfall.cli.app import main
from footfall.store.history import History


def run(*arguments):
    with pytest.raises(SystemExit) as ended:
        main(list(map(str, arguments)))
    return ended.value.code


def text_of(folder):
    """All that is written, with tables unpacked."""
    files = (file for file in folder.rglob("*") if file.is_file())
    return "".join(
        str(pl.read_parquet(file).rows()) if file.suffix == ".parquet" else str(file.read_bytes())
        for file in files
    ).lower()


@pytest.fixture(scope="module")
def exports(day, tmp_path_factory):
    """Each source has a part of the day. Logins are e-mail addresses."""
    folder = tmp_path_factory.mktemp("exports")
    for name in ("places.geojson", "sensors.parquet", "footfall.toml"):
        shutil.copy(day.folder / name, folder)
    sessions = (writers.detail, writers.unifi, writers.mist_sessions)
    for n, write in enumerate(sessions):
        saved(folder, write(day.stays[n::4]), f"sessions-{n}")
    saved(folder, writers.radacct(day.stays[3::4], "Europe/Berlin"), "radacct.csv")
    saved(folder, writers.meraki(day.fixes), "scans.json")
    searches = [(visitor, time, "shoes") for visitor, time, *_ in day.stays[::9]]
    by_login = [(writers.email(visitor), time + 1, query) for visitor, time, query in searches]
    saved(folder, writers.squid(searches), "access.log")
    saved(folder, writers.ga4(by_login[::2]), "ga4.json")
    saved(folder, writers.segment(by_login[1::2]), "segment.json")
    links = "".join(f"{writers.email(visitor)},{visitor}\n" for visitor, *_ in searches)
    saved(folder, "id,visitor\n" + links, "links.csv")
    return folder


def test_no_raw_id_is_written_or_shown_and_an_import_analyses_alike(day, exports, tmp_path, capsys):
    assert run("inspect", exports) == 0
    assert run("import", exports, "--out", tmp_path / "tables") == 0
    assert run("analyze", exports, "--out", tmp_path / "results", "--encoder", "tfidf") == 0
    everything = text_of(tmp_path) + "".join(capsys.readouterr()).lower()
    assert "shoes" in everything
    spellings = (str, writers.dashed, writers.address, writers.email, writers.host)
    for visitor in {row[0] for row in day.stays + day.fixes}:
        for private in (visitor.replace(":", ""), *(spell(visitor) for spell in spellings)):
            assert private.lower() not in everything
    assert writers.SECRET not in everything

    def history(folder):
        out, options = tmp_path / f"of-{folder.name}", {"hash_scope": "one", "encoder": "tfidf"}
        analysis = footfall.analyze(folder, out=out, timezone="Europe/Berlin", **options)
        return History.open(out, analysis.manifest)

    direct, again = history(exports), history(tmp_path / "tables")
    assert {*direct.names} == {*again.names} >= {"searches", "positions", "links"}
    for name in direct.names:
        assert_frame_equal(direct.read(name), again.read(name), check_column_order=False)


def test_imported_tables_keep_their_options_and_give_the_same_visits(exports, tmp_path):
    footfall.import_tables(exports, out=tmp_path / "tables", keep_ids=True)
    direct, again = footfall.find_visits(exports), footfall.find_visits(tmp_path / "tables")
    assert direct.visits.height > 20
    assert direct.visits.equals(again.visits)
    assert direct.stays.equals(again.stays)
    assert "opening_hours" in (tmp_path / "tables" / "footfall.toml").read_text()


def test_a_file_given_twice_changes_nothing(tmp_path):
    files = [saved(tmp_path, writers.detail([(ANA, T0, T0 + 900, "a")]), name) for name in "ab"]
    for name, given in (("once", files[0]), ("twice", files)):
        footfall.import_tables(given, out=tmp_path / name)
    once, twice = (pl.read_parquet(tmp_path / it / "presence.parquet") for it in ("once", "twice"))
    assert once.height == 1
    assert once.equals(twice)


def test_tables_imported_with_another_key_are_hashed_again(tmp_path, monkeypatch, notes):
    footfall.import_tables(
        saved(tmp_path, writers.detail([(ANA, T0, T0, "a")])), out=tmp_path / "a"
    )
    monkeypatch.setenv("FOOTFALL_KEY", "another")
    footfall.import_tables(tmp_path / "a", out=tmp_path / "b")
    a, b = (pl.read_parquet(tmp_path / it / "presence.parquet")["visitor"][0] for it in "ab")
    assert a[-24:] != b[-24:]
    assert "imported with another key" in notes.text


def test_import_replaces_only_its_own_folder(tmp_path, capsys):
    path = saved(tmp_path, writers.detail([(ANA, T0, T0 + 9, "a")]))
    assert run("import", path, "--out", tmp_path) == 2
    assert "Give --out a new or empty folder" in capsys.readouterr().err


def test_inspect_tells_of_an_export(tmp_path):
    path = saved(tmp_path, writers.detail([(ANA, T0, T0 + 900, "a")]) + "nonsense\n\n")
    told = facts(path, "presence")
    assert told["format"].startswith("radius-detail")
    assert "analyze will need --timezone" in told["time zone"]
    assert (told["rows read"], told["rows used"], told["visitors"]) == ("4", "1", "1")
    assert "--skip-bad-rows" in told["missing"]
    assert "places or sensors" in told["missing"]
    span = facts(path, "presence", timezone="Asia/Seoul")["span"]
    assert span == "2026-03-02 19:00:00+09:00 to 2026-03-02 19:15:00+09:00"


def test_inspect_tells_of_a_plain_table(tmp_path):
    told = facts(saved(tmp_path, "User;When;Term;Lang\n7;2026-03-02 10:00;tea;en\n"), "searches")
    assert told["columns"] == "visitor=User, time=When, query=Term"
    assert told["columns not used"] == "Lang"


def test_format_reads_what_is_not_recognised(tmp_path):
    path = saved(tmp_path, "# from the archive\n" + writers.gowalla([("7", T0, "9")]))
    with pytest.raises(footfall.InputError):
        footfall.inspect(path)
    assert facts(path, "presence", format="gowalla")["rows used"] == "1"


def test_a_first_row_that_is_a_record_is_not_quoted(tmp_path):
    with pytest.raises(footfall.InputError, match=r"no header row.*--format") as caught:
        footfall.inspect(saved(tmp_path, f"{ANA},{T0},hall\n", "log.csv"))
    assert ANA not in str(caught.value)


def test_other_files_beside_a_plain_log_stay_unread(tmp_path):
    saved(tmp_path, f"visitor,time,place\nv,{T0},hall\n", "wifi.csv")
    saved(
        tmp_path, "select id,acctstarttime,callingstationid,calledstationid\nfrom radacct", "q.sql"
    )
    assert facts(tmp_path, "presence")["source"].endswith("wifi.csv")
    (tmp_path / "wifi.csv").rename(tmp_path / "presence.csv")
    saved(tmp_path, writers.radacct([(ANA, T0, T0 + 9, "a")]), "radacct.csv")
    assert facts(tmp_path, "presence")["source"].endswith("presence.csv")
