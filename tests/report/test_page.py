"""The report in Chromium."""

import json
import os
import re
import shutil

import polars as pl
import pytest
from helpers import box, dated, steady, write_plan

import footfall
from footfall.analysis import sample

HOSTILE = [
    "<script>document.title='owned'</script>",
    '"><img src=x onerror="document.title=\'owned\'">',
    "</title></svg></style>{{ 7 * 7 }}&amp;",
    "W" * 5000,
    "\u202eمخبز 🥐 面包店",
]


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test if it logs an error or asks for anything else."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request",
        lambda request: request.url.endswith("report.html") or trouble.append(request.url),
    )

    def open_(analysis, width=1100):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(analysis.report.as_uri())
        return page

    yield open_
    page.close()
    assert trouble == []


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    shops = [
        box(20 * n, 0, 20 * n + 19, 20, place=f"p{n}", name=text, category=text, floor=text[:60])
        for n, text in enumerate(HOSTILE)
    ]
    rows = [
        (f"v{v}", v % 9, 10 + n / 6, 10, f"p{n}") for v in range(90) for n in range(len(HOSTILE))
    ]
    return footfall.analyze(
        dated(*rows), out=folder / "out", places=write_plan(folder, *shops), name=HOSTILE[0]
    )


def test_hostile_names_stay_text(visit, hostile):
    page = visit(hostile)
    assert page.title() == HOSTILE[0] + ": footfall report"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert set(HOSTILE[:3]) <= set(page.locator(".sortable td:first-child").all_inner_texts())


@pytest.mark.parametrize("report", ["hostile", "mall_analysis"])
def test_it_fits_a_phone(visit, report, request):
    page = visit(request.getfixturevalue(report), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_table_of_places_sorts_both_ways(visit, mall_analysis):
    page = visit(mall_analysis)
    table = page.locator(".sortable", has_text="Typical dwell")
    column = table.locator("th").all_inner_texts().index("Visitors") + 1
    for descending in (True, False):
        page.get_by_role("button", name="Visitors").click()
        values = [
            int(text.replace(",", ""))
            for text in table.locator(f"td:nth-child({column})").all_inner_texts()
        ]
        assert values == sorted(values, reverse=descending)
        assert min(values) >= 5


def test_the_mall_has_every_part_and_prints(visit, mall_analysis):
    page = visit(mall_analysis)
    titles = set(page.locator("h3").all_inner_texts())
    assert {
        "Floor 0",
        "Floor 2",
        "Hour by weekday",
        "Party sizes",
        "Forecasting the next place",
    } <= titles
    assert "Simulated data" in page.inner_text("header")
    assert "of MAC addresses are randomised" in page.inner_text("main")
    page.emulate_media(media="print")
    assert not page.locator("nav").is_visible()
    assert page.pdf().count(b"/Type /Page\n") in range(4, 16)


def test_few_visitors_and_sensitive_places_are_not_in_the_file(tmp_path):
    places = pl.DataFrame(
        {
            "place": ["shop", "rare", "surgery"],
            "name": ["Open Shop", "Rare Books", "Elm Practice"],
            "category": ["Shoes", "Antiquarian", "Dentist"],
            "x": [0, 10, 20],
            "y": [0, 0, 0],
        }
    )
    regulars = [(f"r{n}", day, 12, 10, "rare") for n in range(4) for day in range(14)]
    patients = [(who, day, hour + 0.2, 10, "surgery") for who, day, hour, *_ in steady(14)]
    log = dated(*steady(14), *regulars, *patients)
    page = footfall.analyze(
        log, out=tmp_path / "out", places=places, keep_ids=True
    ).report.read_text()
    assert "Open Shop" in page
    assert "Hidden for privacy" in page
    assert not any(
        word in page for word in ("Rare", "Antiquarian", "Elm", "Dentist", "surgery", "shop-0-0")
    )


def test_sparse_days_are_coarsened_before_they_are_hidden(tmp_path):
    page = footfall.analyze(dated(*steady(70, 2)), out=tmp_path / "out").report.read_text()
    assert "Visits by week" in page
    assert "Visits by day" not in page


def test_an_app_alone_has_users_and_no_places(tmp_path):
    log = dated(*steady(9)).select("visitor", "time", item="place")
    log.write_csv(tmp_path / "clicks.csv")
    analysis = footfall.analyze(tmp_path / "clicks.csv", out=tmp_path / "out")
    page = analysis.report.read_text()
    assert "distinct app users" in page
    assert not any(text in page for text in ("devices", "Where people go", "Party", "venue"))
    with pytest.raises(footfall.InputError, match="has no places"):
        analysis.export(tmp_path / "tenants")


def test_it_says_when_models_are_older_or_learned_from_a_sample(tmp_path, monkeypatch):
    rows = [(f"v{v}", v % 9, 10 + n / 6, 10, f"p{n}") for v in range(180) for n in range(4)]
    early, late = (dated(*(row for row in rows if (row[1] == 8) == last)) for last in (False, True))
    last_day = early["time"].max()
    older, sampled = f"on the log up to {last_day.day} {last_day:%b %Y}.", "drew on 50% of the"

    page = footfall.analyze(early, out=tmp_path / "out").report.read_text()
    assert "Forecasting the next place" in page
    assert "on the log up to" not in page and "drew on" not in page
    monkeypatch.setattr(sample, "MOST_ROWS", early.height // 2)
    footfall.analyze(early, out=tmp_path / "out")
    page = footfall.update(tmp_path / "out", late).report.read_text()
    assert older in page and sampled in page
    assert (
        "on the log up to" not in footfall.update(tmp_path / "out", retrain=True).report.read_text()
    )


def test_a_shop_is_not_visited_together_with_a_sensor_that_covers_it(tmp_path):
    shops = [box(20 * n, 0, 20 * n + 19, 20, place=name) for n, name in enumerate("ABCD")]
    sensors = pl.DataFrame({"sensor": ["ap", "far"], "x": [19.5, 70], "y": [10, 10]})
    ways = [("A", "ap"), ("C", "D"), ("B",)]
    rows = [
        (f"v{v}", 0, 10 + n / 6, 10, it) for v in range(120) for n, it in enumerate(ways[v % 3])
    ]
    analysis = footfall.analyze(
        dated(*rows), out=tmp_path / "out", places=write_plan(tmp_path, *shops), sensors=sensors
    )
    assert analysis["together"].filter(pl.col("lift") > 2).height == 2
    assert re.findall(r"<td>([^<]* \+ [^<]*)</td>", analysis.report.read_text()) == ["C + D"]


def test_a_handful_of_visitors_gives_no_figures(tmp_path):
    page = footfall.analyze(dated(*steady(1, 4)), out=tmp_path / "out").report.read_text()
    assert "shows no figures" in page
    assert 'class="tile"' not in page


def test_it_stays_small_with_very_many_places(tmp_path):
    count = 30_000
    number = pl.int_range(count, eager=True)
    places = pl.DataFrame(
        {"place": number, "x": number % 200 * 10, "y": number // 200 * 10, "name": "é&" * 400}
    )
    log = pl.DataFrame({"visitor": range(6 * count)}).with_columns(
        time=pl.col("visitor"), place=pl.col("visitor") % count
    )
    assert footfall.analyze(log, out=tmp_path / "out", places=places).report.stat().st_size < 10e6


@pytest.mark.parametrize("copies", [2, 30])
def test_a_comparison_keeps_text_as_text_fits_a_phone_and_sorts(visit, tmp_path, hostile, copies):
    folders = []
    for n in range(copies):
        folders.append(folder := tmp_path / f"venue {n:02}")
        shutil.copytree(hostile.folder, folder, copy_function=os.link)
        (folder / "manifest.json").unlink()
        named = hostile.manifest | {"name": HOSTILE[n % len(HOSTILE)]}
        (folder / "manifest.json").write_text(json.dumps(named))
    page = visit(footfall.compare(folders, out=tmp_path / "out"), width=390)
    assert page.title() == f"{copies} venues compared: footfall report"
    assert page.locator("img").count() == 0 and HOSTILE[0] in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    names = page.locator("#part-1 tbody td:first-child")
    page.click("#part-1 th button")
    ascending = names.all_inner_texts()
    page.click("#part-1 th button")
    assert len(set(ascending)) == copies and names.all_inner_texts() == ascending[::-1]
