"""Steps and notes. The library logs them, and an interface chooses how to show them."""

import logging
from contextvars import ContextVar

logger = logging.getLogger("footfall")
# Set in work on one part among several, whose steps would drown those of the whole.
is_a_part = ContextVar("is_a_part", default=False)


def step(doing: str, done: int | None = None, total: int | None = None) -> None:
    """Say what runs now, and how far along it is where that is known."""
    if not is_a_part.get():
        logger.debug(doing, extra={"done": done, "total": total})


def note(text: str) -> None:
    """Tell the user of a choice made for them, or of something they should check."""
    logger.info(text)
