"""Whose clock the live figures follow."""

import time

import pytest

from footfall.server import recent


@pytest.mark.parametrize("days_ago", [0, 30], ids=["live", "replayed"])
@pytest.mark.parametrize("hours_off", [3, -24])
def test_one_wrong_clock_does_not_move_the_figures(worker, monkeypatch, days_ago, hours_off):
    def send(visitors, at):
        row = {"type": "presence", "time": at, "place": "cafe"}
        worker.send([row | {"visitor": visitor} for visitor in visitors])
        figures = worker.ok("GET", "/v1/occupancy")
        return figures["visitors"], figures["replay"]

    monkeypatch.setattr(recent, "_PULSE", 0)  # as if the batches came seconds apart
    now, is_replay = time.time() - 86_400 * days_ago, days_ago > 0
    assert send(range(20), now) == (20, is_replay)
    assert send(["astray"], now + 3_600 * hours_off) == (20, is_replay)
    assert send(["timely"], now) == (21, is_replay)
    assert send(range(100, 110), now - 86_400 * 7) == (10, True)
