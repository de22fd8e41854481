"""The server's log. It never holds a URL, a body, or the text of an error that might quote one."""

import logging
import traceback

logger = logging.getLogger("footfall.server")


def to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    for each, level in ((logger, logging.INFO), (logging.getLogger("uvicorn"), logging.ERROR)):
        each.handlers, each.propagate = [handler], False
        each.setLevel(level)


def fault(doing: str, problem: BaseException) -> None:
    """What kind of error it was, and where: all of it from the source code."""
    where = "".join(traceback.format_tb(problem.__traceback__)).rstrip()
    logger.error("%s failed with %s:\n%s", doing, type(problem).__name__, where)
