"""A made-up mall: every input table, with the truth written beside it."""

from footfall.simulate.run import simulate

__all__ = ["simulate"]
