"""Live ranking offers no closed tenant, and a sensitive place only to those who have been."""

from datetime import date

import polars as pl
from helpers import dated, steady
from serving import Workers

import footfall

PLACES = ["books", "cafe", "clinic", "gone"]


def test_items_that_are_places_keep_to_their_limits(tmp_path):
    def offered(visitor=None, **asked):
        return {item["id"]: item["score"] for item in server.rank(visitor, **asked)["items"]}

    log = dated(*(row for place in PLACES for row in steady(3, place=place)))
    items = [*PLACES, "map", "offers", "parking", "help", "news"]  # most are no places
    clicks = pl.concat(
        log.select("visitor", pl.col("time").dt.offset_by(f"{n}m"), item=pl.lit(item))
        .filter(pl.col("visitor").str.starts_with("books"))
        .head(60 - n)
        for n, item in enumerate(items)
    )
    places = pl.DataFrame(
        {
            "place": PLACES,
            "sensitive": [False, False, True, False],
            "open_until": [None, None, None, date(2026, 1, 20)],
        }
    )
    tables = {"places": places, "interactions": clicks}
    analysis = footfall.analyze(log, out=tmp_path / "results", timezone="UTC", **tables)
    with Workers(analysis.folder) as server:
        everything = offered("clinic-0-0", time="2026-01-20 23:59")
        assert everything.keys() == set(items)
        later = offered("clinic-0-0", time="2026-01-21 00:00")
        assert later.keys() == set(items) - {"gone"}
        assert "clinic" in offered("books-0-0")  # who clicked it
        for stranger in (None, "cafe-0-0", "walks in", "clicks"):
            assert "clinic" not in offered(stranger)
        assert len(offered(top=7)) == 7
        row = {"time": "2026-01-08 10:00", "place": "clinic", "item": "clinic"}
        server.send([row | {"type": "presence", "visitor": "walks in"}])
        server.send([row | {"type": "interaction", "visitor": "clicks"}])
        for visitor in ("walks in", "clicks"):
            assert "clinic" in offered(visitor)
            server.send([{"type": "search", "visitor": visitor, "time": 1767870000, "query": "a"}])
            assert "clinic" in offered(visitor)
        server.visitor("clinic-0-0", method="DELETE")
        assert "clinic" not in offered("clinic-0-0")
