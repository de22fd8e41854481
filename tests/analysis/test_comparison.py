import shutil
from datetime import date, timedelta

import polars as pl
import pytest
from helpers import MONDAY, dated, presence, steady
from searching import contents, found_in

import footfall
from footfall import InputError
from footfall.analysis.chain.period import Days, choose_period


@pytest.fixture
def venue(tmp_path, without_models):
    def analyse(name, rows, **options):
        log = rows if isinstance(rows, pl.DataFrame) else dated(*rows)
        return footfall.analyze(log, out=tmp_path / name, **{"name": name} | options)

    return analyse


def day(number):
    return MONDAY.date() + timedelta(number)


def test_over_its_whole_log_a_venue_has_the_figures_of_its_own_analysis(
    mall_analysis, format_1, tmp_path
):
    older = footfall.Analysis(format_1 / "results")
    twin = shutil.copytree(mall_analysis.folder, tmp_path / "twin")
    comparison = footfall.compare(
        [mall_analysis, twin, older], out=tmp_path / "out", from_="2000-01-01", to="2099-01-01"
    )
    rows = comparison["venues"].rows(named=True)
    assert len({row["venue"] for row in rows}) == 3
    assert rows[2]["visits"] == older["summary"]["visits"].item()
    row, summary = rows[0], mall_analysis["summary"].row(0, named=True)
    for figure in ("visits", "visitors", "dwell_median", "return_rate", "capture_rate"):
        assert row[figure] == pytest.approx(summary[figure]) and summary[figure]
    assert row["people_per_day"] * row["open_days"] == pytest.approx(summary["people"])
    assert row["company_share"] == pytest.approx(mall_analysis["party_sizes"]["share"][1:].sum())
    assert row["week_change"] == mall_analysis["weekly"]["week_change"][-1]
    own = {name: comparison[name].filter(venue=row["venue"]) for name in comparison.tables}
    categories = set(own["categories"]["category", "visits", "visitors"].rows())
    assert len(categories) > 10
    assert categories <= set(mall_analysis["categories"]["category", "visits", "visitors"].rows())
    hours = mall_analysis["weekday_hours"].group_by("hour").agg(pl.sum("visits"))
    assert set(hours.filter(pl.col("visits") > 30).rows()) <= set(
        own["hours"]["hour", "visits"].rows()
    )
    ids = mall_analysis["visits"]["visitor"].unique().sort().head(200)
    assert not found_in(contents(comparison.folder), *ids, str(tmp_path))


def test_only_the_whole_days_that_venues_share_count(venue, tmp_path):
    early = venue("early", [*steady(14, 30), *steady(14, 10, first=14)])
    evening = [(f"late {n}", 13, 17.5, 10, "shop") for n in range(6)]
    late = venue("late", [*evening, *steady(21, 15, first=14)])
    comparison = footfall.compare([early, late], out=tmp_path / "out")
    shown = comparison["venues"]["venue", "first_day", "last_day", "visits_per_day", "week"]
    assert shown.rows() == [
        ("late", day(14), day(27), 15, day(21)),
        ("early", day(14), day(27), 10, day(21)),
    ]
    assert set(comparison["weeks"]["week"]) == {day(14), day(21)}
    assert "Volume shifted suddenly at early" in comparison.report.read_text()
    asked = footfall.compare([early, late], out=tmp_path / "out", from_=day(0), to=day(6))
    assert asked["venues"]["venue", "visits_per_day"].rows() == [("early", 30)]
    assert asked.manifest["left_out"] == {"late": "no log in this period"}
    page = asked.report.read_text()
    with pytest.raises(InputError, match=f"logs run from {day(0)} to {day(34)}"):
        footfall.compare([early, late], out=tmp_path / "out", to="1999-01-01")
    assert asked.report.read_text() == page


def test_a_report_with_no_venue_left_says_so(venue, tmp_path):
    quiet = [venue(name, steady(1, 2)) for name in ("one", "other")]
    comparison = footfall.compare(quiet, out=tmp_path / "out")
    assert "No venue can be compared" in comparison.report.read_text()


def test_what_is_not_alike_is_said_and_ranked_apart(venue, tmp_path):
    shut_every_other_day = [row for row in steady(14, 12, first=100) if row[1] % 2]
    venue("wifi", steady(7, 9))
    venue("market", shut_every_other_day, visit_gap="2h")
    venue("app", steady(7, 50), checkins=True)
    venue("lab", presence(*((f"v{n}", 0, 60, "room") for n in range(9))))
    comparison = footfall.compare(tmp_path, out=tmp_path / "out")
    assert comparison["venues"]["venue", "unit", "visits_per_day"].rows() == [
        ("market", "devices", 12),
        ("wifi", "devices", 9),
        ("app", "accounts", 50),
    ]
    page = comparison.report.read_text()
    for sentence in (
        "each is measured per open day over its own period",
        "ranked apart: devices at market and wifi; accounts at app",
        "The most visits a day are seen at market (12), the fewest at wifi (9)",
        "2 h at market",
        "Left out (no dates in the log): lab.",
    ):
        assert sentence in page
    assert '<button type="button">Visitors</button>' not in page  # they grow with the period


def test_no_figure_is_for_a_few_visitors_or_a_sensitive_place(venue, tmp_path):
    places = pl.DataFrame(
        {
            "place": ["shop", "ward", "vault"],
            "category": ["Shoes", "Fertility clinic", "Jewels"],
            "sensitive": [False, True, False],
        }
    )
    regulars = [(f"regular {n}", day, 21, 10, "vault") for n in range(4) for day in range(22)]
    crowd = [*steady(7, 20, first=7), *steady(7, 20, "ward", first=7)]
    analyses = [venue("large", crowd + regulars, places=places), venue("tiny", regulars)]
    comparison = footfall.compare(analyses, out=tmp_path / "out")
    assert comparison.manifest["left_out"] == {"tiny": "fewer than 5 visitors"}
    assert not found_in(contents(comparison.folder), "fertility", "ward", "jewels")
    assert comparison["categories"]["category"].to_list() == ["Shoes"]
    assert 21 not in comparison["hours"]["hour"]
    assert comparison["weeks"]["week", "week_change"].rows() == [(day(7), None)]
    quiet = footfall.compare(analyses, out=tmp_path / "out", from_=day(15))
    assert quiet["venues"].is_empty()


@pytest.mark.parametrize(
    ("logs", "basis", "days", "narrowed_by"),
    [
        ([(0, 99), (10, 120)], "shared by all", (10, 99), []),
        ([(0, 0), (0, 0)], "shared by all", (0, 0), []),
        ([(0, 99), (0, 99), (90, 99)], "shared by all", (90, 99), ["2"]),
        ([(0, 99), (98, 200)], "own", None, []),
        ([(0, 99)] * 20 + [(97, 99), (-50, -1)], "shared by most", (0, 99), []),
        ([(0, 99)] * 20 + [(9, 99)], "shared by all", (9, 99), []),
    ],
)
def test_the_choice_of_period(logs, basis, days, narrowed_by):
    logged = {str(n): Days(*map(day, log)) for n, log in enumerate(logs)}
    period = choose_period(logged, None, None)
    assert (period.basis, period.narrowed_by) == (basis, narrowed_by)
    assert period.days == (tuple(map(day, days)) if days else (date.min, date.max))


def test_mistakes_are_refused(venue, tmp_path):
    one, other = venue("one", steady(2)), venue("other", steady(2))
    for folders, options, message in (
        ([one], {}, "two analyses"),
        ([one, one], {}, "twice"),
        ([one, tmp_path / "nowhere"], {}, "is not a footfall analysis"),
        ([one, other], {"out": one.folder}, "within the analysis"),
        ([one, other], {"out": tmp_path}, "exists and is not"),
        ([one, other], {"to": "March"}, "give a date"),
        ([one, other], {"from_": day(1), "to": day(0)}, "Swap"),
    ):
        with pytest.raises(InputError, match=message):
            footfall.compare(folders, **{"out": tmp_path / "out"} | options)
    (other.folder / "stays.parquet").write_bytes(b"damaged")
    with pytest.raises(InputError, match=r"other is missing or damaged"):
        footfall.compare([one, other], out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
