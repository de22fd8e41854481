"""Steps and notes. The library logs them, and an interface chooses how to show them."""

import logging

logger = logging.getLogger("footfall")


def step(doing: str, done: int | None = None, total: int | None = None) -> None:
    """Say what runs now, and how far along it is where that is known."""
    logger.debug(doing, extra={"done": done, "total": total})


def note(text: str) -> None:
    """Tell the user of a choice made for them, or of something they should check."""
    logger.info(text)
