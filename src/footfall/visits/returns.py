"""New and returning visitors."""

import polars as pl

from footfall.visits.calendar import Calendar

RETURN_DAYS = 30


def with_returns(runs: pl.DataFrame, calendar: Calendar, first_day: int) -> pl.DataFrame:
    """Inside on an earlier day within the window; unknown until the log is that old."""
    if not calendar.is_dated:
        return runs.with_columns(
            pl.lit(None, dtype).alias(name)
            for name, dtype in (("day", pl.Date), ("returning", pl.Boolean))
        )
    day = pl.col("day").to_physical()
    known_from = first_day + RETURN_DAYS
    visits = runs.filter("inside")
    last_day = calendar.days(visits["end"]).to_physical()
    same_visitor = (pl.col("visitor").diff() == 0).fill_null(False)
    first_of_day = ~same_visitor | (day.diff() != 0)
    returned = same_visitor & (day - last_day.shift() <= RETURN_DAYS)
    returning = pl.when(day >= known_from).then(pl.when(first_of_day).then(returned).forward_fill())
    column = pl.repeat(None, runs.height, dtype=pl.Boolean, eager=True)
    return runs.with_columns(
        returning=column.scatter(visits["visit"], visits.select(returning).to_series())
    )
