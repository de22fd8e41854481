"""One visitor's rows as arrays give what the frames give."""

import numpy as np
import polars as pl
import pytest

from footfall.inputs import gather_sources, read_inputs
from footfall.io.clock import Clock
from footfall.kernels import ints
from footfall.options import VisitOptions
from footfall.tables import DAY, HOUR, LOGS
from footfall.visits import single
from footfall.visits.calendar import Calendar
from footfall.visits.observe import choose_rules


def test_shuffled_rows_with_ties_and_repeats(mall_folder, monkeypatch):
    options = VisitOptions.of({"timezone": "Europe/Berlin"})
    inputs = read_inputs(gather_sources(mall_folder, {}), options)
    setting = inputs.venue, Calendar(inputs.clock), choose_rules(inputs, options)
    by_frames = single.observe_frames
    monkeypatch.delattr(single, "observe_frames")
    for visitor in inputs.rows("positions")["visitor"].unique().sort().gather_every(30):
        logs = {
            name: inputs.rows(name)
            .filter(pl.col("visitor").cast(pl.String) == visitor)
            .drop("visitor")
            .cast({pl.Enum: pl.String})
            for name in LOGS
        }
        some = logs["presence"].head(6)
        others = [some.with_columns(pl.col("place").reverse())]
        others += [some.with_columns(end=None), some.with_columns(end="time")]
        logs["presence"] = pl.concat([logs["presence"], *others], how="vertical_relaxed")
        logs = {
            name: pl.concat([rows, rows.head(3)]).sample(fraction=1, shuffle=True, seed=1)
            for name, rows in logs.items()
            if rows.height
        }
        quick, slow = single.observe_one(logs, *setting)[0], by_frames(logs, *setting)[0]
        assert all(map(np.array_equal, quick, slow))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "Australia/Lord_Howe"])
def test_wall_times_of_a_few_rows(zone):
    calendar = Calendar(Clock(zone), day_start=4 * HOUR)
    for first in range(14_000, 14_800, 7):
        times = first * DAY + np.arange(0, 5 * DAY, 7 * HOUR)
        assert (calendar.wall_of(times) == ints(calendar.wall(pl.Series(times)))).all()
        assert (calendar.days_of(times) == ints(calendar.days(pl.Series(times)))).all()
