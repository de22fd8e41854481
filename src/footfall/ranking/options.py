"""The options of the rank commands."""

from dataclasses import dataclass

from footfall.options import ContextOptions, option, seconds


@dataclass(frozen=True, kw_only=True)
class RankingOptions(ContextOptions):
    """What a ranking model learns from."""

    visit_gap: float | None = option(
        seconds, "DURATION", "The silence that ends a visit. Default: 30m."
    )
