import pytest
from formats import writers
from formats.reading import ANA, BO, T0, facts, imported, not_used, rows_of, saved

import footfall

SHARED = "10.0.0.5"


def searched(folder, stays, lines):
    saved(folder / "in", writers.radacct(stays, framedipaddress=SHARED), "radacct.csv")
    saved(folder / "in", "".join(lines), "access.log")
    table = imported(folder / "in", "searches", folder / "out", timezone="UTC")
    return rows_of(table, "visitor", "time", "query")


def test_an_address_belongs_to_one_device_at_a_time(tmp_path):
    stays = [(ANA, 0, 1000), (ANA, 100, 200), (BO, 900, 2000), (ANA, 2100, 2200)]
    stays = [(visitor, T0 + start, T0 + end, "a") for visitor, start, end in stays]
    asked = {-5: None, 850: ANA, 950: None, 1500: BO, 2050: BO, 2150: ANA, 2900: None}
    lines = [writers.squid_line(SHARED, T0 + at, "http://a.example/search?q=tea") for at in asked]
    expected = sorted((who, at, "tea") for at, who in asked.items() if who)
    assert searched(tmp_path, stays, lines) == expected


def test_only_pages_of_results_are_searches(tmp_path):
    urls = [
        "https://www.google.co.uk/search?oq=x&q=one",
        "https://duckduckgo.com/?q=two",
        "https://uk.search.yahoo.com/search;_ylt=1?p=three",
        "http://www.baidu.com/s?wd=%E5%9B%9B",
        "https://www.amazon.de/s?k=five+5%25",
        "https://www.google.com/complete/search?q=fi",
        "http://cdn.example/shoe.jpg?q=80",
        "http://a.example/search?q=",
        "http://a.example/search?q=ana%40mail.example",
    ]
    lines = [writers.squid_line(SHARED, T0 + n, url) for n, url in enumerate(urls)]
    found = searched(tmp_path, [(ANA, T0, T0 + 60, "a")], lines)
    assert [row[2] for row in found] == ["one", "two", "three", "四", "five 5%"]
    reasons = {"not a search": 3, "holds an e-mail or IP address": 1}
    assert not_used(tmp_path / "in", "searches", timezone="UTC") == reasons


def test_a_squid_log_with_hardware_addresses_needs_no_sessions(tmp_path, notes):
    line = writers.squid_line(SHARED, T0, "http://a.example/search?q=tea")
    table = footfall.read_table(saved(tmp_path, f"{line[:-1]} {BO}\n"), "searches")
    assert rows_of(table, "visitor", "query") == [(BO, "tea")]
    assert footfall.read_table(saved(tmp_path, line), "searches").is_empty()
    assert "has a known device. Give the RADIUS" in notes.text


def test_wall_clock_sessions_need_a_zone_to_meet_a_proxys_times(tmp_path):
    saved(tmp_path, writers.radacct([(ANA, T0, T0 + 60, "a")]), "radacct.csv")
    saved(tmp_path, writers.squid([(ANA, T0, "tea")]), "access.log")
    with pytest.raises(footfall.InputError, match="--timezone"):
        footfall.inspect(tmp_path)


def test_a_search_export_is_not_taken_for_a_log(tmp_path):
    with pytest.raises(footfall.InputError, match=r"holds searches \(Squid") as caught:
        footfall.find_visits(saved(tmp_path, writers.squid([(ANA, T0, "tea")])))
    assert writers.address(ANA) not in str(caught.value)


def test_segment_messages(tmp_path):
    text = writers.segment([(None, T0, "tea"), ("u", T0, {"brand": "x"}), (7, T0, 501)])
    path = saved(tmp_path, text.replace(writers.host(None), "anon") * 2)
    table = footfall.read_table(path, "searches")
    assert rows_of(table, "visitor", "query") == [("7", "501"), ("anon", "tea")]
    reasons = {"query is an object, not text": 2, "repeated in an overlapping export": 2}
    assert not_used(path, "searches") == reasons


def test_logins_need_links_to_meet_devices(tmp_path):
    saved(tmp_path, writers.detail([(ANA, T0, T0 + 60, "a")]), "detail")
    saved(tmp_path, writers.ga4([("ana", T0, "tea")]), "events.json")
    assert facts(tmp_path, "searches")["missing"].startswith("links")
    saved(tmp_path, f"id,visitor\nana,{ANA}\n", "links.csv")
    assert "missing" not in facts(tmp_path, "searches")


def test_an_address_does_not_stay_with_a_device_that_another_outlasted(tmp_path):
    stays = [(ANA, T0, T0 + 1000, "a"), (BO, T0 + 500, T0 + 600, "a")]
    lines = [writers.squid_line(SHARED, T0 + at, "http://a.example/search?q=x") for at in (9, 1100)]
    assert searched(tmp_path, stays, lines) == [(ANA, 9, "x")]


def test_an_address_with_postgresqls_mask_meets_searches(tmp_path):
    folder, stays = tmp_path / "in", [(ANA, T0, T0 + 60, "a")]
    saved(folder, writers.radacct(stays, framedipaddress=f"{SHARED}/32"), "radacct.csv")
    saved(folder, writers.squid_line(SHARED, T0 + 9, "http://a.example/search?q=tea"))
    table = imported(folder, "searches", tmp_path / "out", timezone="UTC")
    assert rows_of(table, "visitor", "query") == [(ANA, "tea")]


def test_a_ga4_search_and_its_page_of_results_count_once(tmp_path):
    typed = writers.ga4([("ana", T0, "tea"), ("ana", T0 + 5, "tea")])
    pages = [("ana", T0 + 6, "tea"), ("ana", T0 + 7, "hat"), ("bo", T0 + 8, "tea")]
    shown = writers.ga4(pages).replace('"search"', '"view_search_results"')
    table = footfall.read_table(saved(tmp_path, typed + shown), "searches")
    expected = [("ana", 0, "tea"), ("ana", 5, "tea"), ("ana", 7, "hat"), ("bo", 8, "tea")]
    assert rows_of(table, "visitor", "time", "query") == expected
