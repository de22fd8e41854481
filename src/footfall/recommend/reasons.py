"""Why each item is suggested, in words."""

from footfall.kernels import Floats, Ints
from footfall.recommend.signals import SIGNALS, Evidence
from footfall.recommend.visit import Visit

_POPULAR, _AGAIN = "popular", "liked on earlier visits"
_LIKE_NOW, _LIKE_EVER = "liked by visitors who chose as in this visit", "liked by similar visitors"
_WORDS = {
    "visits": "liked in visits like this one",
    "sto": _LIKE_NOW,
    "sclt": _LIKE_EVER,
    "sflt": _LIKE_EVER,
    "trend": "popular at the moment",
    "season": "popular lately",
    "popular": _POPULAR,
    "habit": _AGAIN,
    "lately": _AGAIN,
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
_SIGNALS = list(SIGNALS)


def method_reason(method: str, has_votes: bool) -> str:
    return _OF_METHODS.get(method, _LIKE_EVER) if has_votes else _POPULAR


def blend_reasons(visit: Visit, evidence: Evidence, weights: Floats, chosen: Ints) -> list[str]:
    """The signal that lifts each chosen candidate most above the others."""
    signals = evidence.signals[chosen]
    lift = (signals - evidence.signals.sum(axis=0) / max(1, len(evidence.item))) * weights
    lift[(signals <= 0) | (weights <= 0)] = -1e9
    names, reasons = visit.memory.catalogue.names, []
    for at, row in zip(chosen.tolist(), lift, strict=True):
        signal = _SIGNALS[row.argmax()]
        if row.max() <= -1e9:
            reasons.append(_POPULAR if visit.fans[evidence.item[at]] else "not yet tried by others")
        elif signal in _WORDS:
            reasons.append(_WORDS[signal])
        elif signal in ("next", "around"):
            reasons.append(f"often goes with {names[evidence.goes_with[at]]}")
        else:
            reasons.append(_likeness(visit, evidence.item[at], evidence.most_like[at]))
    return reasons


def _likeness(visit: Visit, item: int, other: int) -> str:
    catalogue, weights = visit.memory.catalogue, visit.attribute_weights
    knowledge, impacts = catalogue.knowledge, visit.memory.impacts
    shared = sorted(set(knowledge.symbols_of(item)) & set(knowledge.symbols_of(other)))
    if not shared:
        return f"similar to {catalogue.names[other]}"
    telling = weights[knowledge.symbol_attribute[shared]] * impacts.rarity(shared, visit.era)
    symbol = shared[telling.argmax()]
    attribute = knowledge.attribute_label(knowledge.symbol_attribute[symbol])
    return f"same {attribute} as {catalogue.names[other]}: {catalogue.value_name(symbol)}"
