"""Why each item is suggested, in words."""

import numpy as np

from footfall.kernels import Floats, Ints, ranges
from footfall.recommend.signals import SIGNALS, Evidence
from footfall.recommend.visit import Visit

_POPULAR, _AGAIN = "popular", "chosen on earlier visits"
_LIKE_NOW, _LIKE_EVER = "liked by visitors who chose as in this visit", "liked by similar visitors"
_WORDS = {
    "onward": "liked in visits like this one",
    "visits": "liked in visits like this one",
    "sto": _LIKE_NOW,
    "sclt": _LIKE_EVER,
    "sflt": _LIKE_EVER,
    "trend": "popular at the moment",
    "season": "popular lately",
    "popular": _POPULAR,
    "habit": _AGAIN,
    "lately": _AGAIN,
    "hour": "chosen on earlier visits at this time of day",
    "routine": "came next on earlier visits",
    "had": "chosen before",
    "here": "already in this visit",
    "last": "already in this visit",
}
_OF_METHODS = {
    "popular": _POPULAR,
    "sto": _LIKE_NOW,
    "gcm": _WORDS["visits"],
    "sllt": "liked by visitors who chose as in the latest visits",
    "sclt": "liked by visitors who chose as in this visit and ones like it",
}
_SEARCHED = 100  # of a visitor's latest likes, for a value in common
_SIGNALS = list(SIGNALS)


def method_reason(method: str, has_votes: bool) -> str:
    return _OF_METHODS.get(method, _LIKE_EVER) if has_votes else _POPULAR


def blend_reasons(visit: Visit, evidence: Evidence, weights: Floats, chosen: Ints) -> list[str]:
    """The signal that lifts each chosen candidate most above the others."""
    signals, item = evidence.signals[chosen], evidence.item[chosen].tolist()
    lift = (signals - evidence.signals.sum(axis=0) / max(1, len(evidence.item))) * weights
    lift[(signals <= 0) | (weights <= 0)] = -np.inf
    catalogue, reasons = visit.memory.catalogue, []
    for code, ranked, row in zip(item, np.argsort(-lift).tolist(), lift.tolist(), strict=True):
        reason = None
        for signal in (_SIGNALS[each] for each in ranked if row[each] > -np.inf):
            if signal in evidence.goes_with:
                seed = evidence.goes_with[signal].because(code)
                # Others may see the screen, so a reason never names a sensitive place.
                reason = (
                    None if catalogue.is_sensitive[seed] else f"goes with {catalogue.names[seed]}"
                )
            else:
                reason = _WORDS.get(signal) or _likeness(visit, code, signal == "taste")
            if reason:
                break
        reasons.append(reason or (_POPULAR if visit.fans[code] else "not yet liked by others"))
    return reasons


def _likeness(visit: Visit, item: int, is_long_term: bool) -> str | None:
    """The most telling value that the item shares with one that the visitor liked."""
    catalogue = visit.memory.catalogue
    knowledge, graph = catalogue.knowledge, catalogue.knowledge.graph
    liked = (visit.item[visit.weight > 0] if is_long_term else visit.liked)[::-1][:_SEARCHED]
    liked = liked[(liked != item) & ~catalogue.is_sensitive[liked]]
    owner, fact = ranges(graph.edges[liked], graph.edges[liked + 1])
    held = graph.symbol[fact]
    is_shared = (held[:, None] == knowledge.symbols_of(item)).any(axis=1)
    shared = np.flatnonzero(is_shared & ~catalogue.is_sensitive_value[held])
    if len(shared) == 0:
        similar = visit.similarity(liked, np.array([item]))
        return f"similar to {catalogue.names[liked[similar.argmax()]]}" if similar.any() else None
    weights = visit.attribute_weights[knowledge.symbol_attribute[held[shared]]]
    best = shared[(weights * visit.memory.impacts.rarity(held[shared], visit.era)).argmax()]
    attribute = knowledge.attribute_label(knowledge.symbol_attribute[held[best]])
    other = catalogue.names[liked[owner[best]]]
    return f"same {attribute} as {other}: {catalogue.value_name(held[best])}"
