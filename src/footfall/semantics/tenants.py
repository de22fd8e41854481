"""Telling when a query names one of the venue's own tenants."""

from collections.abc import Sequence

from footfall.semantics.encoder import Encoder
from footfall.semantics.spelling import Speller
from footfall.semantics.text import Words, key, tidy, words

_LONGEST_NAME = 6  # words
# What people put round a shop's name when it is the shop that they want.
_WAYFINDING = frozenset(
    key(
        "the a at in to of for is where wheres what when does do how i get find go near nearest "
        "me here this mall centre center store shop outlet open opening close closing hours "
        "times time today now location directions map floor level phone number menu sale offers "
        "deals discount voucher coupon reviews www com"
    )
)


class Tenants:
    def __init__(self, names: Sequence[str | None], encoder: Encoder) -> None:
        """A tenant's number is its place in `names`. Of namesakes, the first is meant."""
        self._encoder = encoder
        tidied = {number: tidy(name) for number, name in enumerate(names) if name}
        self._speller = Speller(tidied.values(), encoder.speller.knows, shortest=4)
        # Without spaces, so that "footlocker" and "h & m" are found.
        self._numbers: dict[str, int] = {}
        keys = {number: words(name) for number, name in tidied.items()}
        for form in (lambda name: name, _core):
            for number, name in keys.items():
                self._numbers.setdefault(_joined(form(name)), number)
        self._numbers.pop("", None)

    def named(self, text: str, shopping: float) -> int | None:
        """The tenant that a tidy query asks for, given how likely it is to be shopping."""
        if not self._numbers:
            return None
        for spelling in (text, self._speller.mend(text)):
            if (number := self._named(words(spelling), shopping)) is not None:
                return number
        return None

    def _named(self, query: Words, shopping: float) -> int | None:
        for size in range(min(len(query), _LONGEST_NAME), 0, -1):
            for start in range(len(query) - size + 1):
                name = query[start : start + size]
                number = self._numbers.get(_joined(name))
                if number is None:
                    continue
                rest = query[:start] + query[start + size :]
                if not rest or self._is_meant(name, rest, shopping):
                    return number
        return None

    def _is_meant(self, name: Words, rest: Words, shopping: float) -> bool:
        """Beside other words a name may be none: "ugg boots" and "oasis lyrics" are no shops."""
        if _WAYFINDING.issuperset(name):
            return False
        if _WAYFINDING.issuperset(rest):
            return True
        entries = self._encoder.spotter.entities.get(name, [])
        if any(entry.kind != "brand" for entry in entries):
            return False
        is_everyday = len(name) == 1 and self._encoder.speller.knows(name[0])
        return shopping >= 0.5 and bool(entries) if is_everyday else True


def _core(name: Words) -> Words:
    """
    >>> _core(("the", "lego", "store"))
    ('lego',)
    """
    return tuple(word for word in name if word not in ("the", "store", "shop", "ltd", "inc", "co"))


def _joined(name: Words) -> str:
    """No "s" counts, since "toys r us" has lost one to the singular that "toysrus" keeps."""
    joined = "".join(name)
    return joined.replace("s", "") if len(joined) > 6 else joined
