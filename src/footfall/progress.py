"""Steps and notes. The library logs them, and an interface chooses how to show them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("footfall")
# Set in work on one part among several, whose steps would drown those of the whole.
is_a_part = ContextVar("is_a_part", default=False)
_subject: ContextVar[tuple[str, list[str]] | None] = ContextVar("subject", default=None)


def step(doing: str, done: int | None = None, total: int | None = None) -> None:
    """Say what runs now, and how far along it is where that is known."""
    if not is_a_part.get():
        if subject := _subject.get():
            doing = f"{subject[0]}: {doing}"
        logger.debug(doing, extra={"done": done, "total": total})


def note(text: str) -> None:
    """Tell the user of a choice made for them, or of something they should check."""
    if subject := _subject.get():
        subject[1].append(text)
    else:
        logger.info(text)


@contextmanager
def on_one_of_several(name: str) -> Iterator[list[str]]:
    """Steps bear its name, and notes are held in a list, since the others may have the same."""
    notes: list[str] = []
    token = _subject.set((name, notes))
    try:
        yield notes
    finally:
        _subject.reset(token)
