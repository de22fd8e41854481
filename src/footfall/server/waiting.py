"""A bound on the bodies that are on their way in."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from footfall.server import limits
from footfall.server.asgi import Request
from footfall.server.refusal import Refusal, overloaded


class WaitingRoom:
    def __init__(self, largest: int = limits.BATCH_BYTES) -> None:
        self._largest, self._bytes = largest, 0

    @asynccontextmanager
    async def body_of(self, request: Request) -> AsyncIterator[bytes]:
        """The body counts from its first byte until the block ends."""
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            held += size
            self._bytes += size
            if self._bytes > limits.WAITING_BYTES + self._largest - limits.BATCH_BYTES:
                raise overloaded()

        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                body = await request.body(self._largest, hold)
            yield body
        except TimeoutError:
            raise Refusal(408, f"The body took over {limits.BODY_SECONDS} s to come.") from None
        finally:
            self._bytes -= held
