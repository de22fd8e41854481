"""The knowledge base: an items table as arrays, with each attribute's kind worked out."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from footfall.kernels import Floats, Ints
from footfall.recommend.rows import owners

FACTS = pl.Schema({"item": pl.String(), "attribute": pl.String(), "value": pl.String()})
NAMING = ("name", "title")  # these label an item, and say nothing of what it is like
_BANDS = 8
_MOSTLY = 0.9
# Item ids are often numbers, and so are years and prices. Only the name can tell them apart.
_REFERS = re.compile(
    r"(\b|_)(id|code|of|to|by|with|item|parent|sequel|prequel|related|similar|shop|store|brand|"
    r"category|author|director|actor|artist|maker|series)$|(?-i:[a-z](Id|ID|Of))$",
    re.IGNORECASE,
)
_AMOUNT = r"^[$€£¥₩]?\s*(-?[\d.,]+(?:[eE][-+]?\d+)?)\s*[$€£¥₩]?$"


class Graph(NamedTuple):
    """Each item's facts, in order of attribute."""

    edges: Ints
    attribute: Ints
    symbol: Ints  # a code for the attribute and value; for a number, its band
    position: Floats  # a number, in units of its attribute's spread; else NaN
    link: Ints  # the item that the value names; else -1


@dataclass(frozen=True, eq=False)
class Knowledge:
    graph: Graph
    attributes: list[str]
    is_numeric: list[bool]
    symbol_attribute: Ints
    symbol_labels: list[str]

    @cached_property
    def has_links(self) -> bool:
        return bool((self.graph.link >= 0).any())

    @cached_property
    def subject(self) -> Ints:
        """The item that each fact is about."""
        return owners(self.graph.edges)

    def attribute_label(self, attribute: int) -> str:
        return self.attributes[attribute] + " band" * self.is_numeric[attribute]

    def symbols_of(self, item: int) -> Ints:
        low, high = self.graph.edges[item : item + 2]
        return self.graph.symbol[low:high]


def spelled_alike(facts: pl.DataFrame) -> pl.DataFrame:
    """Drama and "drama." are one value, spelled as most rows spell it. Ids stay as they are."""

    def usual(name: str, *within: str) -> pl.Expr:
        plain = pl.col(name).str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(" .")
        counts = facts.group_by(*within, name).len().sort("len", name, descending=[True, False])
        spellings = counts.with_columns(usual=pl.col(name).first().over(*within, plain))
        return pl.lit(facts.join(spellings, [*within, name], maintain_order="left")["usual"])

    facts = facts.with_columns(attribute=usual("attribute"))
    is_id = pl.col("value").is_in(facts["item"].unique().implode())
    return facts.with_columns(
        value=pl.when(is_id).then("value").otherwise(usual("value", "attribute"))
    )


def build_knowledge(facts: pl.DataFrame, ids: list[str]) -> Knowledge:
    """`ids` holds every item of the facts, and gives each its code."""
    attribute, value, number = pl.col("attribute"), pl.col("value"), pl.col("number")
    codes = pl.Enum(ids)
    facts = facts.filter(~attribute.str.to_lowercase().is_in([*NAMING, "sensitive"])).unique()
    names = facts["attribute"].unique().sort().to_list()
    refers = attribute.is_in([name for name in names if _REFERS.search(name)])
    is_numeric = (number.is_not_null().mean().over(attribute) >= _MOSTLY) & ~refers
    spread = (number.quantile(0.95, "higher") - number.quantile(0.05, "lower")).over(attribute)
    spread = (
        pl.when(spread > 0).then(spread).otherwise((number.max() - number.min()).over(attribute))
    )
    band = ((number.rank("min") - 1) * _BANDS // number.count()).over(attribute)
    coded = (
        facts.with_columns(number=_as_number(value))
        .with_columns(number=pl.when(is_numeric).then(number), is_numeric=is_numeric)
        .with_columns(
            band=band,
            position=((number - number.median().over(attribute)) / spread).fill_nan(0),
            link=pl.when(~pl.col("is_numeric")).then(value.cast(codes, strict=False).to_physical()),
        )
        .with_columns(label=pl.coalesce(_band_label(), value))
        .with_columns(
            pl.col("item").cast(codes).to_physical(),
            attribute.cast(pl.Enum(names)).to_physical(),
            symbol=pl.struct(attribute, "label").rank("dense") - 1,
        )
        .sort("item", "symbol", "position")
    )
    symbols = coded.unique("symbol").sort("symbol")
    graph = Graph(
        np.searchsorted(coded["item"].to_numpy(), np.arange(len(ids) + 1)),
        _codes(coded["attribute"]),
        _codes(coded["symbol"]),
        np.array(coded["position"].to_numpy(), np.float64),
        _codes(coded["link"]),
    )
    kinds = coded.unique("attribute").sort("attribute")["is_numeric"].to_list()
    return Knowledge(graph, names, kinds, _codes(symbols["attribute"]), symbols["label"].to_list())


def _as_number(value: pl.Expr) -> pl.Expr:
    """1,299.50 and 1.299,50 and €12,5 alike."""
    digits = value.str.extract(_AMOUNT)
    has_decimal_comma = digits.str.contains(r",(\d{1,2}|\d{4,})$").any().over("attribute")
    pointed = digits.str.replace_many([".", ","], ["", "."])
    plain = pl.when(has_decimal_comma).then(pointed).otherwise(digits.str.replace_all(",", ""))
    number = plain.cast(pl.Float64, strict=False)
    return pl.when(number.abs() < 1e100).then(number)


def _band_label() -> pl.Expr:
    ends = (pl.col("number").min(), pl.col("number").max())
    low, high = (
        end.over("attribute", "band").cast(pl.String).str.strip_suffix(".0") for end in ends
    )
    return pl.when(low == high).then(low).otherwise(pl.format("{} to {}", low, high))


def _codes(column: pl.Series) -> Ints:
    return np.array(column.cast(pl.Int32).fill_null(-1).to_numpy())
