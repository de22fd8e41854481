"""Ranking one request at a time, for a server. Nothing here touches a table.

    ranker = Ranking.load(folder).live
    visitor = ranker.visitor()                      # one for each visitor; small, and bounded
    visitor.arrive(time, "ap-080", end)             # a presence row, with its place as logged
    visitor.search(time, "running shoes")           # a searches row
    ranker.click(visitor, time, "offers", {"device": "ios"})    # an interactions row
    ranker.rank(visitor, {"device": "ios"}, now, top=10)        # [(item, probability), ...]

Times are whole microseconds since 1970: instants if `ranker.recipe.timezone` is set, and otherwise
as the training log wrote them.

Tell a visitor their rows, those of linked ids too, in order of time. At one time, presence comes
first (by end, then place), then searches (by query), then interactions (by `order`, then item).
After a late row, start a new visitor and tell them everything again. Of presence only the latest
row matters. The score of the visitor's past is part of the state, so the model holds no ids.

`rank` changes nothing, and any number of threads may call it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from footfall.kernels import Floats, Ints
from footfall.ranking.features import Recipe
from footfall.ranking.visitor import Features, Visitor
from footfall.ranking.weights import Weights

INTERCEPT = "intercept"


class LiveRanker:
    def __init__(self, recipe: Recipe, weights: Weights) -> None:
        self.recipe, self.weights = recipe, weights
        self._stranger = recipe.visitor()

    def visitor(self) -> Visitor:
        """Someone of whom nothing is known yet."""
        return self.recipe.visitor()

    def click(self, visitor: Visitor, time: int, item: str, context: Mapping[str, Any]) -> None:
        visitor.click(time, item, self.recipe.context(context))

    def features(self, visitor: Visitor | None, context: Mapping[str, Any], time: int) -> Features:
        """Columns that the model lacks are passed over, and any value may be missing."""
        return self.recipe.features(visitor or self._stranger, time, self.recipe.context(context))

    def rank(
        self, visitor: Visitor | None, context: Mapping[str, Any], time: int, top: int | None = None
    ) -> list[tuple[str, float]]:
        """Items with their probability of being clicked next, the likeliest first."""
        best, chances = self.best(self.logits(self.features(visitor, context, time)), top)
        return list(zip(map(self.weights.items.__getitem__, best), chances, strict=True))

    def best(
        self, logits: Floats, top: int | None, without: Ints | None = None
    ) -> tuple[list[int], list[float]]:
        """The items that are left keep their chances."""
        chances = self.weights.calibrated(logits)
        if without is not None:
            chances[without] = -1
            top = min(top or len(chances), int(np.count_nonzero(chances >= 0)))
        best = chances.argsort()[: None if top is None else -top - 2 : -1]
        highest = chances.take(best).tolist()
        if len(set(highest)) < len(highest):  # only ties need the stable sort, which is slower
            best = (-chances).argsort(kind="stable")
        return best[:top].tolist(), highest[:top]

    def logits(self, features: Features) -> Floats:
        """Each item's sum of contributions. A feature that training never saw adds nothing."""
        known = self.weights.rows
        rows, values = [-1], [1.0]
        for name, value in features.items():
            if (row := known.get(name)) is not None:
                rows.append(row)
                values.append(value)
        logits: Floats = np.dot(values, self.weights.matrix.take(rows, axis=0))
        return logits

    def contributions(self, features: Features, item: int) -> list[tuple[str, float, float]]:
        """Feature, value and weight of each term in one item's logit, the largest first."""
        rows, weights = self.weights.rows, self.weights.matrix[:, item]
        terms = [(f, float(v), float(weights[rows[f]])) for f, v in features.items() if f in rows]
        terms.sort(key=lambda term: -abs(term[1] * term[2]))
        return [*terms, (INTERCEPT, 1.0, float(weights[-1]))]
