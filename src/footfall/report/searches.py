"""What visitors look for, and whether the venue has it."""

from collections.abc import Iterator

import polars as pl

from footfall.report.blocks import Bars, Block, Cell, Columns, Mark, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH, TOO_FEW, hidden_note, public_queries, shortened
from footfall.tables import HOUR, MIN_VISITORS
from footfall.wording import percent

_ROWS = 12
_OUTCOMES = {
    "offered": "For something here",
    "lacking": "For something the venue lacks",
    "unknown": "For something it may or may not have",
    "not shopping": "Not shopping",
}


def blocks(facts: Facts) -> Iterator[Block]:
    if "demand" not in facts.tables:
        return
    for make in (_outcomes, _by_hour, _queries, _lacking, _demand):
        yield from make(facts)


def findings(facts: Facts) -> Iterator[str]:
    if "demand" not in facts.tables:
        return
    topics = facts.tables["unmet_demand"].filter(ENOUGH).select(shortened(pl.col("topic")))["topic"]
    if len(topics := topics.drop_nulls()):
        yield f"Most searched for and not on offer: {'; '.join(topics.head(3))}."
    demand = _shown_demand(facts).filter(pl.col("in_visit_visitors") >= MIN_VISITORS)
    if demand.height:
        followed = demand.select(pl.col("followed").dot("in_visits") / pl.sum("in_visits")).item()
        yield f"After {percent(followed)} of searches for something here, the visitor went there."


def _shown_demand(facts: Facts) -> pl.DataFrame:
    return facts.tables["demand"].filter(ENOUGH).with_columns(shortened(pl.col("category")))


def _demand(facts: Facts) -> Iterator[Block]:
    table, shown = facts.tables["demand"], _shown_demand(facts)
    rows = [
        [
            Cell(row["category"]),
            Cell(f"{row['searches']:,}", row["searches"]),
            *(_share(row[name]) for name in ("demand_share", "supply_share")),
            _share(row["followed"] if row["in_visit_visitors"] >= MIN_VISITORS else None),
            _share(row["visited"] if row["visited_by"] >= MIN_VISITORS else None),
        ]
        for row in shown.head(200).rows(named=True)
    ]
    supply = "floor area" if table["area"].count() else "shops"
    if rows:
        yield Table(
            title="Demand against supply",
            headers=[
                "Category",
                "Searches",
                "Share of searches",
                f"Share of {supply}",
                "Then went there",
                "All visits that go there",
            ],
            rows=rows,
            sortable=True,
            wide=True,
            note="“Then went there” is the share of searches that a stay at a matching shop "
            f"followed in the same visit. {hidden_note(table, shown, 'searches')}",
        )


def _share(value: float | None) -> Cell:
    return Cell("–") if value is None else Cell(percent(value), round(value, 3))


def _counted(
    title: str, table: pl.DataFrame, shown: pl.DataFrame, label: pl.Expr, note: str
) -> Iterator[Block]:
    rows = shown.select(shortened(label), "searches").drop_nulls().head(_ROWS).rows()
    if marks := [Mark(text, count, f"{count:,}") for text, count in rows]:
        yield Bars(title=title, marks=marks, note=f"{note} {hidden_note(table, shown, 'searches')}")


def _outcomes(facts: Facts) -> Iterator[Block]:
    table = facts.tables["search_outcomes"]
    yield from _counted(
        "What searches are for",
        table,
        table.filter(ENOUGH, pl.col("outcome").is_in(list(_OUTCOMES))),
        pl.col("outcome").replace(_OUTCOMES),
        "Number of searches.",
    )


def _lacking(facts: Facts) -> Iterator[Block]:
    table = facts.tables["unmet_demand"]
    shown = table.filter(ENOUGH)
    examples = _public_queries(facts).filter(outcome="lacking").unique("topic", keep="first")
    shown = shown.join(
        examples.select("topic", "query"), on="topic", how="left", maintain_order="left"
    )
    label = pl.coalesce(pl.format("{} (“{}”)", "topic", "query"), "topic")
    yield from _counted(
        "Searched for, and not on offer",
        table,
        shown,
        label,
        "Searches for each topic, with an example.",
    )


def _public_queries(facts: Facts) -> pl.DataFrame:
    return public_queries(facts.tables["queries"], facts.activity.venue.places)


def _queries(facts: Facts) -> Iterator[Block]:
    table = facts.tables["queries"].filter(pl.col("outcome") != "not shopping")
    note = f"Only what {MIN_VISITORS} or more visitors typed."
    yield from _counted(
        "Commonest shopping searches", table, _public_queries(facts), pl.col("query"), note
    )


def _by_hour(facts: Facts) -> Iterator[Block]:
    table = facts.tables.get("intent_hours")
    if table is None or (shown := table.filter(pl.col("searchers") >= MIN_VISITORS)).is_empty():
        return
    shares = dict(shown.select("hour", "intentful_searchers").rows())
    first_hour = facts.activity.calendar.day_start // HOUR
    steps = [(hour - first_hour) % 24 for hour in shares]
    marks = [
        Mark(
            f"{hour:02}:00",
            shares.get(hour),
            percent(shares[hour]) if hour in shares else f"{TOO_FEW} searchers",
        )
        for hour in ((first_hour + step) % 24 for step in range(min(steps), max(steps) + 1))
    ]
    if any(shares.values()):
        about = facts.manifest["searches"]
        meaning = (
            "is like those labelled intentful"
            if about["labelled"]
            else f"looked for something {'the venue has' if about['stock_is_known'] else 'to buy'}"
        )
        note = f"Of visits that searched, the share that {meaning}."
        yield Columns(title="Visits that mean to buy, by hour", marks=marks, note=note)


def lead(facts: Facts) -> str:
    if "demand" not in facts.tables:
        return ""
    about = facts.manifest["searches"]
    sentences = [
        about["fallback"] or "Searches are matched to categories by a model, and some are misread."
    ]
    if not about["stock_is_known"]:
        sentences.append("Too few places have a known category to tell what the venue lacks.")
    if facts.tables["search_outcomes"].filter(ENOUGH).height:
        sentences.append(f"{percent(about['share_in_visits'])} of searches belong to a visit.")
    return " ".join(sentences)
