"""Live events go once they are older than the analysis's retention period."""

import asyncio
import json
import time

import pytest
from serving import Workers

from footfall.server import retention, service
from footfall.tables import DAY, SECOND


def searched(query, days_ago):
    moment = round(time.time() - days_ago * DAY / SECOND)
    return {"type": "search", "visitor": "ana", "time": moment, "query": query}


@pytest.mark.parametrize("is_shared", [False, True], ids=["sqlite", "postgres"])
def test_events_expire_at_the_start_and_as_time_passes(plain, is_shared, request, monkeypatch):
    def held(server):
        kept = [each.visitors["ana"].live("search") for each in server.services]
        if is_shared:
            data = request.getfixturevalue("postgres").table_bytes()
        else:
            data = b"".join(file.read_bytes() for file in plain.with_suffix(".live").iterdir())
        on_disk = [query for query in ages if query.encode() in data]
        assert all([event.query for event in events] == on_disk for events in kept)
        return on_disk

    async def until_it_is_swept(worker):
        duty, before = asyncio.create_task(worker.keep_to_the_retention()), worker.visitors
        async with asyncio.timeout(60):
            while worker.visitors is before:
                await asyncio.sleep(0.01)
        duty.cancel()

    ages = {"long ago": 30.001, "last month": 29, "just now": 0}
    url = request.getfixturevalue("postgres_url") if is_shared else None
    with Workers(plain, database=url) as server:
        server.send([searched(query, days) for query, days in ages.items()])
        assert held(server) == list(ages)
    manifest = json.loads((plain / "manifest.json").read_text())
    manifest["options"]["retention"] = 30 * DAY / SECOND
    (plain / "manifest.json").write_text(json.dumps(manifest))
    with Workers(plain, 2, database=url) as server:
        assert held(server) == ["last month", "just now"]
        later = retention.machine_now() + 2 * DAY
        monkeypatch.setattr(retention, "machine_now", lambda: later)
        monkeypatch.setattr(service, "_LOOK_SECONDS", 0.01)
        server.run(until_it_is_swept(server.services[0]))
        assert held(server) == ["just now"]  # in the other worker too
