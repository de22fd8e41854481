"""Mending a slip of one letter, by symmetric deletion: two near words share a shortened form."""

from collections import Counter
from collections.abc import Callable, Iterable

from footfall.semantics.text import singular, spelled

_TWO_SLIPS_FROM = 9  # letters


class Speller:
    """
    >>> Speller(["mascara", "black"]).mend("blakc masacra, 2x")
    'black mascara, 2x'
    """

    def __init__(
        self,
        texts: Iterable[str],
        is_word: Callable[[str], bool] = lambda word: False,
        shortest: int = 5,
    ) -> None:
        """`is_word` vouches for real words that the texts lack: "horse" is no slip for "house"."""
        self._counts = Counter(spelled(" ".join(texts)))
        self._singulars = set(map(singular, self._counts))
        self._is_word = is_word
        self._shortest = shortest
        self._by_initial: dict[str, dict[str, list[str]]] = {}

    def knows(self, word: str) -> bool:
        return singular(word) in self._singulars or self._is_word(word)

    def mend(self, text: str) -> str:
        pieces = text.split(" ")
        return " ".join([self._mended(piece) for piece in pieces])

    def _mended(self, piece: str) -> str:
        word = piece.rstrip(",.?!")
        if len(word) < self._shortest or not word.isalpha() or self.knows(word):
            return piece
        by_form = self._by_form(word[0])
        near = {each for form in _shortened(word) for each in by_form.get(form, ())}
        ranked = [(not _one_slip(word, each), -self._counts[each], each) for each in near]
        is_far, _, best = min(ranked, default=(False, 0, word))
        return piece if is_far and len(word) < _TWO_SLIPS_FROM else best + piece[len(word) :]

    def _by_form(self, initial: str) -> dict[str, list[str]]:
        """Made for a letter when it is first needed, so that a few queries start quickly."""
        if initial not in self._by_initial:
            found: dict[str, list[str]] = {}
            for word in self._counts:
                if word[0] == initial and len(word) >= self._shortest - 1 and word.isalpha():
                    for form in _shortened(word):
                        found.setdefault(form, []).append(word)
            self._by_initial[initial] = found
        return self._by_initial[initial]


def _shortened(word: str) -> list[str]:
    """The first letter stays: people seldom get it wrong, and rhymes would pass for slips."""
    return [word, *[word[:at] + word[at + 1 :] for at in range(1, len(word))]]


def _one_slip(typed: str, meant: str) -> bool:
    """For words that share a shortened form: a letter added, lost, changed or swapped."""
    if len(typed) != len(meant):
        return True
    wrong = [at for at in range(len(typed)) if typed[at] != meant[at]]
    first, last = wrong[0], wrong[-1]
    is_swap = last == first + 1 and (typed[first], typed[last]) == (meant[last], meant[first])
    return first == last or is_swap
