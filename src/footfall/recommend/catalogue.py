"""The items: their ids, what is known of them, and who may be offered which."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
import polars as pl

from footfall.kernels import Bools, Ints
from footfall.recommend.knowledge import NAMING, Knowledge, build_knowledge
from footfall.recommend.rows import shuffle_keys

# Items that are sensitive, or open only from and until a time, in microseconds.
LIMITS = pl.Schema(
    {"item": pl.String(), "sensitive": pl.Boolean(), "opens": pl.Int64(), "closes": pl.Int64()}
)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """An item's code is its position in `ids`. Those met in training come first."""

    met: list[str]
    facts: pl.DataFrame
    limits: pl.DataFrame

    @cached_property
    def ids(self) -> list[str]:
        return list(dict.fromkeys([*self.met, *self.facts["item"].unique().sort()]))

    def __len__(self) -> int:
        return len(self.ids)

    def with_news(self, later: "Catalogue") -> "Catalogue":
        """With a later log's facts on items not yet described, and its limits as well."""
        facts = later.facts.join(self.facts, on="item", how="anti")
        limits = later.limits.join(self.limits, on=LIMITS.names(), how="anti", nulls_equal=True)
        if facts.is_empty() and limits.is_empty():
            return self
        return Catalogue(self.met, pl.concat([self.facts, facts]), pl.concat([self.limits, limits]))

    @cached_property
    def codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.ids)}

    @cached_property
    def names(self) -> list[str]:
        """What a reason calls each item."""
        naming = self.facts.filter(pl.col("attribute").str.to_lowercase().is_in(NAMING))
        named = dict(naming.sort("value").select("item", "value").rows())
        return [named.get(name, name) for name in self.ids]

    def codes_of(self, items: Iterable[str]) -> Ints:
        """-1 for an unknown item."""
        return np.fromiter(map(self.codes.get, items, repeat(-1)), np.int64)

    def value_name(self, symbol: int) -> str:
        """A value as it reads: one that is an item goes by that item's name."""
        knowledge = self.knowledge
        label = knowledge.symbol_labels[symbol]
        is_item = (
            label in self.codes and not knowledge.is_numeric[knowledge.symbol_attribute[symbol]]
        )
        return self.names[self.codes[label]] if is_item else label

    @cached_property
    def shuffle_keys(self) -> Ints:
        return shuffle_keys(self.ids)

    @cached_property
    def knowledge(self) -> Knowledge:
        return build_knowledge(self.facts, self.ids)

    @cached_property
    def is_offered(self) -> Bools:
        """Items met, and new ones of their kind. A director or a maker only describes items."""
        graph, subject = self.knowledge.graph, self.knowledge.subject
        is_met = np.arange(len(self)) < len(self.met)
        is_usual = np.isin(graph.attribute, graph.attribute[is_met[subject]])
        is_alike = np.bincount(subject, is_usual - 0.5, len(self)) >= 0
        attribute, target = graph.attribute[graph.link >= 0], graph.link[graph.link >= 0]
        joins_items = np.isin(attribute, attribute[is_met[target]])
        is_alike[target[~joins_items]] = False
        return np.asarray(is_met | is_alike)

    @cached_property
    def _limits(self) -> tuple[Ints, Bools, Ints, Ints]:
        known = self.limits.filter(pl.col("item").is_in(self.ids))
        item = self.codes_of(known["item"])
        never = np.iinfo(np.int64)
        opens, closes = known["opens"].fill_null(never.min), known["closes"].fill_null(never.max)
        return item, known["sensitive"].to_numpy(), opens.to_numpy(), closes.to_numpy()

    @cached_property
    def is_sensitive(self) -> Bools:
        item, sensitive, _, _ = self._limits
        return np.isin(np.arange(len(self)), item[sensitive])

    @cached_property
    def is_sensitive_value(self) -> Bools:
        """By symbol: whether it names something sensitive, as the clinic beside a café does."""
        places = self.limits.filter("sensitive")["item"].implode()
        return pl.Series(self.knowledge.symbol_labels, dtype=pl.String).is_in(places).to_numpy()

    def allowed(self, had: Ints, at: int) -> Bools:
        """What may be offered at a time to someone who has had these items."""
        allowed = self.is_offered & ~self.is_sensitive
        allowed[had] = self.is_offered[had]
        allowed[self.closed_at(at)] = False
        return allowed

    def closed_at(self, at: int) -> Ints:
        item, _, opens, closes = self._limits
        return item[(at < opens) | (at >= closes)]
