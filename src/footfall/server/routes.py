"""Each route: who may call it, and what it does."""

import time
from functools import partial
from typing import TypeVar
from urllib.parse import parse_qsl

import msgspec

from footfall.errors import InputError
from footfall.nextplace.live import Trail
from footfall.server import answers, bodies, limits, page, suggestions
from footfall.server.asgi import Document, Request, Route, accepted
from footfall.server.ranking import ranked
from footfall.server.receivers import Receivers
from footfall.server.record import record
from footfall.server.refusal import Refusal
from footfall.server.schema import openapi
from footfall.server.service import Service
from footfall.server.tokens import ANY, EVENTS, MAIN, SUGGEST, WATCH
from footfall.server.visitors import Visitor, Visitors
from footfall.server.waiting import WaitingRoom

_Query = TypeVar("_Query")
_RANK = msgspec.json.Decoder(bodies.RankRequest, strict=False)
_PROMETHEUS = [(b"content-type", b"text/plain; version=0.0.4; charset=utf-8")]
_A_VISITOR = "/v1/visitors/{id}"


class Api:
    """A handler's docstring is its summary in the schema."""

    def __init__(self, service: Service) -> None:
        self._service, self._room = service, WaitingRoom()
        ranked_for = partial(Route, "GET", scope=SUGGEST, answer=answers.Ranked)
        self.routes = [
            Route("POST", "/v1/events", EVENTS, self.events, answers.Accepted, bodies.Batch),
            Route("POST", "/v1/rank", SUGGEST, self.rank, answers.Ranked, bodies.RankRequest),
            ranked_for(f"{_A_VISITOR}/next", handle=self.next, query=bodies.AskedNext),
            ranked_for(f"{_A_VISITOR}/recommendations", handle=self.recommend, query=bodies.Asked),
            Route("GET", f"{_A_VISITOR}/intent", SUGGEST, self.intent, answers.Intent),
            Route("GET", _A_VISITOR, MAIN, self.visitor, answers.Record),
            Route("DELETE", _A_VISITOR, MAIN, self.erase, answers.Erased),
            Route("GET", "/v1/occupancy", WATCH, self.occupancy, answers.Occupancy),
            Route("GET", "/", WATCH, self.page, "text/html", when_locked=page.locked()),
            Route("GET", "/health", None, self.health, answers.Health),
            Route("GET", "/metrics", WATCH, self.metrics, "text/plain"),
            Route("GET", "/schema", ANY, self.schema, dict),
            *Receivers(service).routes,
        ]

    async def events(self, request: Request) -> answers.Accepted:
        """Store a batch of rows durably, or none of them."""
        service = self._service
        async with self._room.body_of(request) as body:
            rows, ignored = await service.served.intake.rows(body)
            repeated, left_out = await service.store(rows)
        return answers.Accepted(len(rows) - left_out, repeated, ignored, left_out)

    async def rank(self, request: Request) -> answers.Ranked:
        """Items in the order to show them, each with its probability of being clicked next."""
        asked = bodies.decoded(await request.body(limits.RANK_BYTES) or b"{}", _RANK)
        return ranked(self._service.visitors, asked)

    async def next(self, request: Request) -> answers.Ranked:
        """Where a visitor will go next."""
        visitors, asked = self._service.visitors, _asked(request, bodies.AskedNext)
        visitor = visitors[given := request.visitor]
        trail = await self._trail(visitors, given, visitor)
        try:
            return suggestions.next_places(visitors.served, visitor, trail, asked)
        except InputError as problem:  # a category or a radius that this venue cannot give
            raise Refusal(400, str(problem).removeprefix("--")) from None

    async def recommend(self, request: Request) -> answers.Ranked:
        """What suits a visitor's latest visit."""
        visitors, asked = self._service.visitors, _asked(request, bodies.Asked)
        visitor, trail = visitors[given := request.visitor], None
        if suggestions.needs_trail(visitors.served):
            trail = await self._trail(visitors, given, visitor)
        return suggestions.recommendations(visitors.served, visitor, trail, asked)

    async def _trail(self, visitors: Visitors, given: str, visitor: Visitor) -> Trail:
        derived = visitor.derived  # an event that comes meanwhile starts a new one
        if "trail" not in derived:
            job = partial(suggestions.trail_of, visitors.served, visitor)
            derived["trail"] = made = await self._service.tracer.run(lambda _: job())
            own_places = 0 if made.venue is visitors.served.venue else len(made.venue)
            visitors.grow(given, visitor, len(made.seen.start) // 4 + own_places)
        trail: Trail = derived["trail"]
        return trail

    async def intent(self, request: Request) -> answers.Intent:
        """Whether a visitor's latest visit means to buy, and what."""
        service = self._service
        served, visitor = service.served, service.visitors[request.visitor]
        derived = visitor.derived
        if "intent" not in derived:
            derived["intent"] = await service.slow.run(
                lambda _: suggestions.intent(served, visitor)
            )
        answer: answers.Intent = derived["intent"]
        return answer

    async def visitor(self, request: Request) -> answers.Record:
        """All that is stored of a visitor."""
        visitors, given = self._service.visitors, request.visitor
        job = partial(record, self._service.folder, visitors.served, given, visitors[given])
        return await self._service.slow.run(job)

    async def erase(self, request: Request) -> answers.Erased | Document:
        """Erase a visitor, with the logins and devices linked to them, and keep them out."""
        service, given = self._service, request.visitor
        marks = service.visitors[given].marks
        erased = await service.writer.run(lambda database: database.erase(marks))
        ids, events, problem = await service.eraser.erase(given)
        answer = answers.Erased(max(ids, len(marks)), erased + events, problem)
        return answer if problem is None else accepted(answer)

    async def occupancy(self, request: Request) -> answers.Occupancy:
        """Who is inside now, arrivals and searches. No figure is of fewer than five visitors."""
        service = self._service
        return await service.slow.run(partial(service.watch.occupancy, time.perf_counter()))

    async def page(self, request: Request) -> Document:
        """The live page."""
        return self._service.served.page

    async def health(self, request: Request) -> answers.Health:
        """Whether the server is answering."""
        return answers.Health("ok", "stale" if self._service.is_stale else "current")

    async def metrics(self, request: Request) -> Document:
        """All workers' counters, for Prometheus."""
        text = self._service.metrics.text([*(route.name for route in self.routes), "none"])
        return Document(text.encode(), _PROMETHEUS)

    async def schema(self, request: Request) -> object:
        """This API in OpenAPI 3.1."""
        return openapi(self.routes)


def _asked(request: Request, kind: type[_Query]) -> _Query:
    try:
        given = parse_qsl(request.query.decode(errors="replace"), keep_blank_values=True)
        return msgspec.convert(dict(given), kind, strict=False)
    except msgspec.ValidationError as problem:
        raise Refusal(400, f"The query is not valid: {bodies.plainly(problem)}.") from None
