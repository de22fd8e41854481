"""RADIUS and UniFi: what happens to sessions in real networks."""

import json

import pytest
from formats import writers
from formats.reading import ANA, BO, T0, not_used, saved, stays_in
from formats.writers import packet

import footfall

DETAILS = {
    "a roam is timed by the packet that names the new access point": (
        [(0, "Start", "a", 0), (600, "Interim-Update", "a", 600), (700, "Alive", "b", 700),
         (900, "Stop", "b", 900)],
        [(0, 700, "a"), (700, 900, "b")],
    ),
    "a lost Stop": ([(0, "Start", "a", 0), (600, "Interim-Update", "a", 600)], [(0, 600, "a")]),
    "a Start alone has no length": ([(0, "Start", "a", 0)], [(0, None, "a")]),
    "a lost Start": ([(900, "Stop", "a", 300)], [(600, 900, "a")]),
    "an id used again after a restart": (
        [(0, "Start", "a", 0), (600, "Interim-Update", "a", 600), (9000, "Stop", "a", 100)],
        [(0, 600, "a"), (8900, 9000, "a")],
    ),
    "a Stop and a Start under one id in one second": (
        [(0, "Start", "a", 0), (60, "Start", "b", 0), (60, "Stop", "a", 60), (90, "Stop", "b", 30)],
        [(0, 60, "a"), (60, 90, "b")],
    ),
    "packets sent twice": (
        [(0, "Start", "a", 0), (1, "Start", "a", 0), (50, "Stop", "a", 50), (50, "Stop", "a", 50)],
        [(0, 50, "a")],
    ),
}  # fmt: skip


@pytest.mark.parametrize(("sent", "expected"), DETAILS.values(), ids=DETAILS)
def test_detail(tmp_path, sent, expected):
    text = writers.detail_of((T0 + at, packet(kind, ANA, *rest)) for at, kind, *rest in sent)
    assert stays_in(saved(tmp_path, text)) == [(ANA, *row) for row in expected]


def test_a_delayed_packet_is_put_when_it_happened(tmp_path):
    sent = [(T0 + 500, packet("Stop", ANA, "a", 60, Acct_Delay_Time=400))]
    assert stays_in(saved(tmp_path, writers.detail_of(sent))) == [(ANA, 40, 100, "a")]


@pytest.mark.parametrize(
    ("cells", "end"),
    [
        ({}, 1500),
        ({"acctstoptime": "NULL"}, 1200),
        ({"acctterminatecause": "NAS-Reboot"}, 1200),
        ({"acctstoptime": "\\N", "acctupdatetime": "", "acctsessiontime": 700}, 700),
        ({"acctstoptime": "", "acctupdatetime": "2026-03-02 10:00:00"}, None),
    ],
)
def test_a_radacct_row_ends_with_its_last_evidence(tmp_path, cells, end):
    text = writers.radacct([(ANA, T0, T0 + 1500, "a")], **cells)
    assert stays_in(saved(tmp_path, text)) == [(ANA, 0, end, "a")]


def test_a_later_dump_replaces_a_session_that_was_open(tmp_path):
    saved(tmp_path, writers.radacct([(ANA, T0, T0 + 2000, "a")]), "1.csv")
    saved(tmp_path, writers.radacct([(ANA, T0, T0 + 700, "a")], acctstoptime="NULL"), "2.csv")
    assert stays_in(tmp_path) == [(ANA, 0, 2000, "a")]
    assert not_used(tmp_path) == {"repeated in an overlapping export": 1}


def test_the_databases_zone(tmp_path):
    stays, expected = [(ANA, T0, T0 + 60, "a")], [(ANA, 0, 60, "a")]
    mysql = saved(tmp_path, writers.radacct(stays).replace(",", "\t"), "mysql.tsv")
    assert stays_in(mysql, timezone="Asia/Seoul", database_timezone="UTC") == expected
    assert stays_in(mysql, timezone="Asia/Seoul")[0][1] == -9 * 3600
    times = {"acctstarttime": "2026-03-02 11:00:00+01", "acctstoptime": "2026-03-02 11:01:00+01"}
    postgres = saved(tmp_path, writers.radacct(stays, acctupdatetime="", **times), "postgres.csv")
    assert stays_in(postgres, timezone="Asia/Seoul") == expected


def test_a_dump_whose_columns_are_named_is_still_a_plain_table(tmp_path):
    path = saved(tmp_path, writers.radacct([(ANA, T0, T0 + 60, "a")]), "radacct.csv")
    column = {"time": "acctstarttime", "place": "calledstationid"}
    assert stays_in(path, column=column) == [(ANA, 0, None, "a:Mall Guest")]
    with pytest.raises(footfall.InputError, match="no column found"):
        stays_in(path, format="table")


def test_a_bad_row_is_named_by_its_line_in_any_block(tmp_path, monkeypatch):
    monkeypatch.setattr("footfall.io.formats.text._BLOCK", 1500)
    text = writers.radacct([(ANA, T0 + n, T0 + 59, "a") for n in range(20)])
    text = "Sessions\n" + text.replace("2026-03-02 10:00:17", "soon")
    with pytest.raises(footfall.InputError, match="export, row 20: one of its times"):
        stays_in(saved(tmp_path, text))


def test_an_address_is_no_visitor(tmp_path):
    path = saved(tmp_path, writers.radacct([("10.0.0.7", T0, T0 + 9, "a"), (BO, T0, T0 + 9, "a")]))
    assert not_used(path) == {"an IP address as visitor": 1}


def test_unifi_lists_in_any_shape(tmp_path):
    early = writers.unifi_sessions([(ANA, T0, T0 + 60, "a")])
    late = writers.unifi_sessions([(ANA, T0, T0 + 90, "a"), (ANA, T0 + 90, T0 + 200, "b")])
    wired = {"mac": BO, "assoc_time": T0, "duration": 5, "is_wired": True, "ap_mac": None}
    unroamed = wired | {"is_wired": False, "ap_mac": "c"}
    saved(tmp_path, json.dumps({"meta": {}, "data": early}, indent=2).encode("utf-16"), "1.json")
    saved(tmp_path, json.dumps([*late, wired]), "2.json")
    saved(tmp_path, writers.lines([unroamed]), "3.json")
    assert stays_in(tmp_path) == [(ANA, 0, 90, "a"), (ANA, 90, 200, "b"), (BO, 0, 5, "c")]
    assert not_used(tmp_path) == {"wired device": 1, "repeated in an overlapping export": 1}


def test_a_unifi_session_lasts_beyond_the_hops_that_it_lists(tmp_path):
    hops = [{"ap_mac": "a", "duration": 600}]
    session = {"mac": ANA, "ap_mac": "b", "assoc_time": T0, "roaming_sessions": hops}
    path = saved(tmp_path, json.dumps(session | {"duration": 1800}))
    assert stays_in(path) == [(ANA, 0, 600, "a"), (ANA, 600, 1800, "b")]
    path = saved(tmp_path, json.dumps(session | {"duration": 603}))
    assert stays_in(path) == [(ANA, 0, 600, "a")]
