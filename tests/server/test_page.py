"""The live figures, and the page that shows them in Chromium."""

import re
import time

import polars as pl
import pytest
from helpers import box, dated, steady, write_plan
from playwright.sync_api import expect
from serving import TOKEN, Server

import footfall
from footfall.cli import main
from footfall.server.tokens import narrow_token

HOSTILE = "<img src=x onerror=\"document.title='owned'\">"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A plan with a clinic, a member of staff, and a shop whose name is markup."""
    folder = tmp_path_factory.mktemp("store")
    plan = write_plan(
        folder,
        box(0, 0, 19, 20, place="shoes", name="Stride", category="Shoes"),
        box(20, 0, 39, 20, place='"><b>', name=HOSTILE, category="Books"),
        box(40, 0, 59, 20, place="unit-9", name="Quiet Clinic", category="Clinic"),
        box(60, 0, 79, 20, place="street", kind="outside"),
    )
    rows = [row for place in ("shoes", '"><b>', "unit-9") for row in steady(2, place=place)]
    staff = pl.DataFrame({"visitor": ["shoes-0-0"], "staff": [True]})
    options = {"places": plan, "visitors": staff, "timezone": "Asia/Seoul", "name": HOSTILE}
    with Server(footfall.analyze(dated(*rows), out=folder / "results", **options).folder) as server:
        yield server


def crowd(name, size, kind="presence", ago=60, **columns):
    now = time.time() - ago
    return [{"type": kind, "visitor": f"{name}-{n}", "time": now, **columns} for n in range(size)]


@pytest.fixture(scope="module")
def busy(store):
    store.send(
        [
            *crowd("left", 6, place="shoes", ago=1500, dwell=300),
            *crowd("walked out", 5, place="shoes", ago=100),
            *crowd("walked out", 5, place="street"),
            *crowd("shopper", 6, place='"><b>', ago=200),
            *crowd("shopper", 6, "position", x=5, y=5),
            {"type": "presence", "visitor": "shoes-0-0", "time": time.time(), "place": "shoes"},
            *crowd("reader", 4, place='"><b>'),
            *crowd("patient", 7, place="unit-9"),
            *crowd("mourner", 5, place="St Mary's Chapel"),
            *crowd("shopper", 5, "search", query="Running  Shoes"),
            *crowd("reader", 4, "search", query="rare first edition") * 3,
            *crowd("patient", 7, "search", query="quiet clinic"),
            *crowd("mourner", 5, "search", query="weather tomorrow"),
        ]
    )
    return store


@pytest.fixture
def open_page(browser):
    """Fails the test if the page has an error, or asks another server for anything."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on(
        "console", lambda message: "status of 40" in message.text or trouble.append(message.text)
    )

    def open_(server, link=""):
        page.on("request", lambda it: it.url.startswith(server.url) or trouble.append(it.url))
        page.goto(f"{server.url}/{link}")
        return page

    expect.set_options(timeout=30_000)
    yield open_
    page.close()
    assert trouble == []


def test_figures_leave_out_the_few_the_sensitive_staff_and_those_who_left(busy):
    answer = busy.ask("GET", "/v1/occupancy")
    now = answer.json
    assert (now["visitors"], now["replay"]) == (6 + 4 + 7 + 5, False)
    assert [(place["name"], place["visitors"]) for place in now["places"]] == [("Stride", 6)]
    assert now["categories"] == [{"name": "Shoes", "visitors": 6}]
    assert now["hidden_share"] == 0.7
    assert now["arrivals"][0]["visitors"] == 0
    assert 22 <= sum(step["visitors"] or 0 for step in now["arrivals"]) <= 33
    assert now["searches"]["queries"] == [{"name": "running shoes", "visitors": 5}]
    assert now["searches"]["categories"] == [{"name": "Shoes", "visitors": 5}]
    shown = answer.text + busy.ask("GET", "/").text
    assert not re.search(r'(?i)clinic|unit-9|chapel|edition|weather|"visitors":[1-4]\b', shown)


def test_the_page_follows_events_and_erasures_and_keeps_text_as_text(busy, open_page):
    page = open_page(busy)
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button").click()
    expect(page.locator("#refused")).to_have_text("That token was not accepted.")
    page.get_by_label("Token").fill(narrow_token(TOKEN, ["watch"]))
    page.get_by_role("button").click()
    expect(page.locator("#inside")).to_have_text("22")
    expect(page.locator("#queries")).to_contain_text("running shoes")
    busy.send(crowd("late", 1, place='"><b>'))
    expect(page.locator("#places span")).to_have_text(["Stride", HOSTILE])
    expect(page.locator(".place.busy")).to_have_count(2)
    assert (page.locator("img").count(), page.title()) == (0, f"{HOSTILE} · live")
    busy.visitor("late-0", method="DELETE")
    expect(page.locator(".place.busy")).to_have_count(1)
    page.get_by_label("Visitor").fill("shopper-1")
    page.get_by_role("button").click()
    expect(page.locator("#next")).to_have_attribute("data-empty", re.compile("scope suggest"))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_visitor_can_be_tried(server, open_page):
    page = open_page(server, f"#token={TOKEN}&visitor=a/guest")
    places = server.visitor("a/guest", "/next?top=5")["items"]
    expect(page.locator("#next span")).to_have_text([place["name"] for place in places])
    expect(page.locator("#rank span")).to_have_count(5)
    assert page.url == f"{server.url}/"


def test_a_replayed_log_moves_a_page_with_no_plan(plain, open_page, tmp_path, monkeypatch, capsys):
    def replay(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["replay", str(log), "--url", server.url, *arguments])
        return ended.value.code, capsys.readouterr().err

    rows = [(f"{hour}-{n}", 20, hour, 10, "cafe") for hour in (3, 9) for n in range(hour + 3)]
    dated(*rows).write_csv(log := tmp_path / "log.csv")
    with Server(plain) as server:
        page = open_page(server, f"#token={TOKEN}")
        expect(page.locator("#inside")).to_have_text("0")
        monkeypatch.setenv("FOOTFALL_TOKEN", narrow_token(TOKEN, ["watch"]))
        assert "answered 403, after 0 events. Set FOOTFALL_TOKEN" in replay()[1]
        monkeypatch.setenv("FOOTFALL_TOKEN", narrow_token(TOKEN, ["events"]))
        assert replay("--speed", "60") == (0, "Sent 18 events.\n")  # the night is skipped
        expect(page.locator("#places")).to_have_text("cafe12")
        expect(page.locator(".when")).to_have_text("09:00Sun, 25 Jan 2026Replay")
        assert replay("--from", "2026-01-25 08:00") == (0, "Sent 12 events.\n")
        page.close()
    assert "cannot be reached" in replay()[1]


def test_the_demo_shows_a_crowd_that_moves(mall, open_page):
    """With the small mall's analysis in place of the demo's own, which takes long to make."""
    run = (
        "import footfall, footfall.cli, footfall.analysis.job as job; job.DEMO_VISITORS = 400;"
        f"footfall.demo = lambda out: footfall.Analysis({str(mall.results)!r}); footfall.cli.main()"
    )
    with Server("--serve", command="demo", program=("-c", run)) as demo:
        page = open_page(demo, re.search(r"#token=\S+", demo.log)[0])
        expect(page.locator("#next span")).to_have_count(5)
        expect(page.locator("#clock")).to_have_text(re.compile("13:0[1-9]"))
        assert int(page.locator("#inside").text_content()) >= 5
        page.close()
