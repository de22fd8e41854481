"""Telling when a query names one of the venue's own tenants."""

from collections.abc import Callable, Sequence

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
        cores = {number: _core(name) for number, name in keys.items()}
        for number, name in keys.items():
            self._numbers.setdefault(_joined(name), number)
        for number, core in cores.items():
            if core != keys[number] and not self._is_plain_term(core):
                self._numbers.setdefault(_joined(core), number)
        self._numbers.pop("", None)

    def named(self, text: str, fits: Callable[[int], bool]) -> int | None:
        """The tenant that a tidy query asks for, if any.

        `fits` says whether the query is about the kind of thing that a tenant sells.
        """
        if not self._numbers:
            return None
        for spelling in dict.fromkeys((text, self._speller.mend(text))):
            if (number := self._named(words(spelling), fits)) is not None:
                return number
        return None

    def _named(self, query: Words, fits: Callable[[int], bool]) -> int | None:
        for size in range(min(len(query), _LONGEST_NAME), 0, -1):
            for start in range(len(query) - size + 1):
                name = query[start : start + size]
                number = self._numbers.get(_joined(name))
                if number is None:
                    continue
                rest = query[:start] + query[start + size :]
                if not rest or self._is_meant(name, rest, fits(number)):
                    return number
        return None

    def _is_meant(self, name: Words, rest: Words, is_fitting: bool) -> bool:
        """Beside other words a name may be none: "ugg boots" and "oasis lyrics" are no shops."""
        if _WAYFINDING.issuperset(name):
            return False
        if _WAYFINDING.issuperset(rest) or not all(map(self._encoder.speller.knows, name)):
            return True
        return is_fitting and not self._is_plain_term(name)

    def _is_plain_term(self, name: Words) -> bool:
        kinds = {entry.kind for entry in self._encoder.spotter.called(name)}
        return bool(kinds) and "brand" not in kinds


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
