"""An answer other than success."""

from typing import Any


class Refusal(Exception):
    """The message goes to the client and never to a log, since it may quote the request."""

    def __init__(self, status: int, message: str, **details: Any) -> None:
        super().__init__(status)
        self.status, self.answer = status, {"error": message, **details}


def overloaded() -> Refusal:
    return Refusal(503, "The server is overloaded, and did nothing. Try again shortly.")
