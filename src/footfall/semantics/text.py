"""One spelling for queries, names and the graph's entries, so that they can be compared."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]

LONGEST = 200  # characters: a search says what it is about long before that
_LATIN_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")
_GESTURE = re.compile(r"\b(FACE|HEARTS?|HANDS?|SIGN|MARK|SPARKLES|FIRE)\b")
_WORD = re.compile(r"[^\W_]+")


def tidy(text: str) -> str:
    """
    >>> tidy("  Caf\u00e9\\tAU_lait ")
    'cafe au lait'
    >>> tidy("\U0001f355")
    'slice of pizza'
    """
    text = text.strip()[:LONGEST].lower()
    if not text.isascii():
        text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text).lower())
        text = unicodedata.normalize("NFC", text).replace("’", "'")
        if not _WORD.search(text):
            text = _pictured(text) or text
    return " ".join(text.replace("_", " ").split())


def _pictured(text: str) -> str:
    """The things that emoji show. A smile is no wish for face cream."""
    names = (unicodedata.name(emoji, "") for emoji in dict.fromkeys(_EMOJI.findall(text)))
    return " ".join(name for name in names if not _GESTURE.search(name)).lower()[:LONGEST]


def spelled(text: str) -> list[str]:
    """The words of a tidy text."""
    return _WORD.findall(text.replace("'", ""))


def words(text: str) -> Words:
    """The words of a tidy text, such that a plural and its singular are equal.

    >>> words("women's watches & accessories") == words("women watch and accessory")
    True
    """
    return tuple([singular(word) for word in spelled(text) if word != "and"])


def key(name: str) -> Words:
    return words(tidy(name))


@lru_cache(maxsize=1 << 16)
def singular(word: str) -> str:
    """
    >>> [singular(word) for word in ("shoes", "dresses", "dress", "cookies", "cookie", "news")]
    ['shoe', 'dress', 'dress', 'cooky', 'cooky', 'news']
    """
    if len(word) <= 3 or word.endswith(("ss", "us")) or word == "news":
        return word
    if word.endswith(("ies", "ie")) and len(word) > 4:
        return word.removesuffix("s")[:-2] + "y"
    if word.endswith(("sses", "ches", "shes", "xes")):
        return word[:-2]
    return word.removesuffix("s")
