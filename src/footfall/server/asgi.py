"""Routes as a plain ASGI application: find the route, check the token, call, and send."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

import msgspec

from footfall.server import log
from footfall.server.metrics import Metrics
from footfall.server.refusal import Refusal
from footfall.server.tokens import MAIN, Tokens
from footfall.store.database import UnavailableError

Headers = list[tuple[bytes, bytes]]
Message = dict[str, Any]

_VISITORS = b"/v1/visitors/"
_JSON = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
_BY_STATUS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}
_QUIET_SECONDS = 10  # between log lines about the database
_encode = msgspec.json.Encoder().encode


class Document(NamedTuple):
    """An answer that is not JSON, or not a 200."""

    content: bytes
    headers: Headers
    status: int = 200


def accepted(answer: object) -> Document:
    """For work that is not yet all done."""
    return Document(_encode(answer), _JSON, 202)


class Request:
    __slots__ = ("_length", "_receive", "_visitor", "headers", "query")

    def __init__(
        self, receive: Callable[[], Awaitable[Message]], length: int, visitor: bytes, scope: Message
    ) -> None:
        self._receive, self._length, self._visitor = receive, length, visitor
        self.query: bytes = scope["query_string"]
        self.headers: Headers = scope["headers"]

    @property
    def visitor(self) -> str:
        """The id in the path."""
        try:
            return unquote_to_bytes(self._visitor).decode()
        except UnicodeError:
            raise Refusal(400, "The visitor's id is not UTF-8.") from None

    async def body(self, most: int, on_part: Callable[[int], None] | None = None) -> bytes:
        parts, size = [], 0
        while self._length <= most and size <= most:
            message = await self._receive()
            if message["type"] != "http.request":
                raise Refusal(400, "The body was cut short.")
            parts.append(part := message.get("body", b""))
            size += len(part)
            if on_part is not None:
                on_part(len(part))
            if size <= most and not message.get("more_body"):
                return b"".join(parts)
        raise Refusal(413, f"The body is over {most:,} bytes. Send less at a time.")


@dataclass(frozen=True, slots=True)
class Route:
    """With no `scope`, a route is open or checks a secret of its own. The rest is for OpenAPI."""

    method: str
    path: str
    scope: str | None
    handle: Callable[[Request], Awaitable[Any]]
    answer: Any  # a type, or a media type
    body: Any = None
    query: Any = None
    when_locked: Document | None = None  # sent with the 401, for a browser

    @property
    def name(self) -> str:
        return f"{self.method} {self.path}"


class Application:
    def __init__(self, routes: Sequence[Route], tokens: Tokens, metrics: Metrics) -> None:
        self._tokens, self._metrics, self._logged = tokens, metrics, -float("inf")
        self._no_route = len(routes), None
        self._paths: dict[bytes, dict[str, tuple[int, Route]]] = {}
        for number, route in enumerate(routes):
            methods = self._paths.setdefault(route.path.encode(), {})
            methods[route.method] = number, route
            if route.method == "GET":
                methods["HEAD"] = number, route

    async def __call__(
        self,
        scope: Message,
        receive: Callable[[], Awaitable[Message]],
        send: Callable[[Message], Awaitable[None]],
    ) -> None:
        began = time.perf_counter()
        path, visitor = scope["raw_path"], b""  # raw, so that an id may hold a slash as %2F
        if path.startswith(_VISITORS):
            visitor, slash, rest = path[len(_VISITORS) :].partition(b"/")
            path = b"%b{id}%b%b" % (_VISITORS, slash, rest)
        methods = self._paths.get(path) or {}
        number, route = methods.get(scope["method"], self._no_route)
        try:
            given = dict(scope["headers"])
            self._admit(route, given.get(b"authorization", b""))
            if route is None:
                raise Refusal(405 if methods else 404, "There is no such route. See /schema.")
            length = int(given.get(b"content-length", 0))
            answer = await route.handle(Request(receive, length, visitor, scope))
            is_ready = type(answer) is Document
            content, headers, status = answer if is_ready else (_encode(answer), _JSON, 200)
        except asyncio.CancelledError:
            raise
        except BaseException as problem:  # a panic in Polars is no Exception
            refusal = self._refusal(problem, route)
            status, content, headers = refusal.status, _encode(refusal.answer), _JSON
            if status == 401 and route is not None and route.when_locked is not None:
                content, headers, _ = route.when_locked
            allowed = [(b"allow", ", ".join(methods).encode())] * (status == 405)
            headers = [*headers, *_BY_STATUS.get(status, allowed)]
        headers = [*headers, (b"content-length", b"%d" % len(content))]
        self._metrics.answered(number, status, time.perf_counter() - began)
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": content})

    def _admit(self, route: Route | None, authorization: bytes) -> None:
        if route is not None and route.scope is None:
            return
        if (scopes := self._tokens.scopes(authorization)) is None:
            raise Refusal(401, "Send a valid token in the header Authorization: Bearer TOKEN.")
        if route is not None and route.scope not in scopes:
            needed = "the main token" if route.scope == MAIN else f"the scope {route.scope}"
            raise Refusal(403, f"This token may not do that: it needs {needed}.")

    def _refusal(self, problem: BaseException, route: Route | None) -> Refusal:
        if isinstance(problem, Refusal):
            return problem
        if isinstance(problem, UnavailableError):
            if time.monotonic() - self._logged > _QUIET_SECONDS:
                self._logged = time.monotonic()
                log.logger.error("The database is unavailable: %s.", problem)
            return Refusal(503, f"The database is unavailable ({problem}). Send this again.")
        log.fault(route.name if route else "A request", problem)
        return Refusal(500, "The server failed. Its log says where.")
