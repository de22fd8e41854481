"""How well each model did on rows that it had not learned from."""

from collections.abc import Iterator
from datetime import datetime

import polars as pl

from footfall.report.blocks import Block, Cell, Table
from footfall.report.facts import Facts
from footfall.report.privacy import ENOUGH
from footfall.wording import day, duration, percent

_NEXT_PLACE = {
    "ranker": "footfall’s model",
    "markov": "Usual moves from here",
    "frequent": "The visitor’s favourites",
    "popular": "The most popular",
}
_SUGGESTIONS = {
    "auto": "footfall’s model",
    "sto": "This visit alone",
    "sflt0": "Earlier visits alone",
    "popular": "The most popular",
}
_RANKING = {
    "ranker": "footfall’s model",
    "last click": "Same as the last click",
    "static": "The most popular",
}
_INTENT = {
    ("boosting", "all"): "Searches and movement, with labels",
    ("no labels", "searches"): "Searches, with no labels",
    ("boosting", "movement"): "Movement alone",
    ("majority", "none"): "Always the commoner answer",
}


def lead(facts: Facts) -> str:
    sentences = ["Each model was tested on rows that it had not learned from, beside simpler ways."]
    if (share := facts.manifest.get("trained_on_share") or 1) < 1:
        sentences.append(
            f"The log is long, so those that learn from movement drew on {percent(share)} of the "
            "visitors. All other figures count everyone."
        )
    if end := end_of_training(facts):
        sentences.append(
            f"They were trained and tested on the log up to {end}. Rows have been added since, "
            "which the other sections include."
        )
    return " ".join(sentences)


def end_of_training(facts: Facts) -> str | None:
    """None unless an update has added later rows, and kept the models."""
    until, (first, last) = facts.manifest["trained_until"], facts.manifest["span"]
    if until is None or until == last:
        return None
    return day(datetime.fromisoformat(until)) if isinstance(until, str) else duration(until - first)


def suggested(facts: Facts) -> str:
    """What recommendations are of."""
    things = str(facts.manifest["recommendations"]["suggests"])
    return "places" if things == "shops" and facts.activity.rules.checkins else things


def blocks(facts: Facts) -> Iterator[Block]:
    makers = {
        "next_place_accuracy": _next_place,
        "recommendation_accuracy": _suggestions,
        "ranking_accuracy": _ranking,
        "intent_accuracy": _intent,
    }
    for name, make in makers.items():
        table = facts.tables.get(name)
        if table is not None and "clicks" in table.columns:
            table = table.filter(clicks="all")
        if table is not None and table.filter(ENOUGH).height:
            yield make(table, facts)


def _next_place(table: pl.DataFrame, facts: Facts) -> Table:
    rows = [
        [Cell(_NEXT_PLACE[method]), *(Cell(f"{hit:.0%}") for hit in hits), Cell(f"{mrr:.2f}")]
        for method, *hits, mrr in table.select("method", "acc@1", "acc@5", "acc@10", "mrr").rows()
    ]
    return Table(
        title="Forecasting the next place",
        headers=["Method", "First guess", "Top 5", "Top 10", "MRR"],
        rows=rows,
        note=f"How often the guess was right, on {table['cases'][0]:,} moves in the last fifth. "
        f"A first guess is good to ±{100 * table['acc@1_margin'][0]:.0f} points.",
    )


def _suggestions(table: pl.DataFrame, facts: Facts) -> Table:
    measures = table.select("method", "recall@5", "recall_low", "recall_high").rows()
    things = suggested(facts)
    return Table(
        title=f"Suggesting {things}",
        headers=["Method", "Found", "95% interval"],
        rows=[
            [Cell(_SUGGESTIONS[method]), Cell(f"{recall:.0%}"), Cell(f"{low:.0%} to {high:.0%}")]
            for method, recall, low, high in measures
        ],
        note=f"The share of a visit’s later {things} that five suggestions found, made halfway "
        f"through, on one visit each of {table['visitors'][0]:,} visitors.",
    )


def _ranking(table: pl.DataFrame, facts: Facts) -> Table:
    rows = [
        [Cell(_RANKING[method]), *(Cell("–" if each is None else f"{each:.2f}") for each in scores)]
        for method, *scores in table.select("method", "mrr", "f1", "log_loss").rows()
    ]
    return Table(
        title="Ordering the app’s items",
        headers=["Method", "MRR", "F1", "Log loss"],
        rows=rows,
        note=f"On {table['cases'][0]:,} interactions in the last fifth. F1 is that of the first "
        "item shown, averaged over items. For log loss, lower is better.",
    )


def _intent(table: pl.DataFrame, facts: Facts) -> Table:
    rows = {(row["classifier"], row["features"]): row for row in table.rows(named=True)}
    truth = "labels" if facts.manifest["searches"]["labelled"] else "searches"
    return Table(
        title="Telling which visits mean to buy",
        headers=["Method", "Right", "AUC"],
        rows=[
            [Cell(name), Cell(f"{rows[way]['accuracy']:.0%}"), Cell(f"{rows[way]['auc']:.2f}")]
            for way, name in _INTENT.items()
            if way in rows
        ],
        note=f"On {table['visits'][0]:,} visits, against their {truth}. An AUC of 0.5 is chance.",
    )
