"""Routes that Wi-Fi vendors post to. They send no token, but prove that they know a secret."""

import asyncio
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from footfall.errors import InputError
from footfall.io.formats import meraki, mist
from footfall.io.formats.webhooks import Delivery, NotAuthenticError
from footfall.server import answers, limits, metrics
from footfall.server.asgi import Document, Request, Route
from footfall.server.intake import Intake
from footfall.server.refusal import Refusal
from footfall.server.service import Service
from footfall.server.waiting import WaitingRoom
from footfall.store import events
from footfall.store.database import Database
from footfall.tables import DAY, MAX_ROW_DAYS, SECOND

MERAKI_SECRET, MERAKI_VALIDATOR = "FOOTFALL_MERAKI_SECRET", "FOOTFALL_MERAKI_VALIDATOR"
MIST_SECRET = "FOOTFALL_MIST_SECRET"
_LOOK_BACK = 2_000  # events of a visitor, for the entry that an exit ends
_Receive = Callable[[bytes, Mapping[str, str], str], Delivery]


class Receivers:
    """A vendor has routes only if its secret is set."""

    def __init__(self, service: Service) -> None:
        # Anyone may send a body here, so these cannot crowd out those of /v1/events.
        self._service, self._room = service, WaitingRoom(limits.DELIVERY_BYTES)
        routes = {
            MERAKI_SECRET: Route("POST", "/v1/meraki", None, self.meraki, answers.Delivered),
            MERAKI_VALIDATOR: Route("GET", "/v1/meraki", None, self.validator, "text/plain"),
            MIST_SECRET: Route("POST", "/v1/mist", None, self.mist, answers.Delivered),
        }
        self.routes = [route for variable, route in routes.items() if os.environ.get(variable)]

    async def validator(self, request: Request) -> Document:
        """What Meraki's dashboard asks for, to see that the receiver is yours."""
        text = meraki.validation(os.environ[MERAKI_VALIDATOR])
        return Document(text, [(b"content-type", b"text/plain")])

    async def meraki(self, request: Request) -> answers.Delivered:
        """Store a payload of Meraki's Scanning API, which holds the secret."""
        return await self._store(request, meraki.receive, os.environ[MERAKI_SECRET])

    async def mist(self, request: Request) -> answers.Delivered:
        """Store a Mist webhook, which is signed with the secret."""
        return await self._store(request, mist.receive, os.environ[MIST_SECRET])

    async def _store(self, request: Request, receive: _Receive, secret: str) -> answers.Delivered:
        service, served = self._service, self._service.served
        headers = {
            name.decode("latin-1"): value.decode("latin-1") for name, value in request.headers
        }
        async with self._room.body_of(request) as body:
            try:
                # Not in the slow lane, where a stranger's body would hold up other answers.
                delivery = await asyncio.to_thread(receive, body, headers, secret)
            except InputError as problem:
                status = 401 if isinstance(problem, NotAuthenticError) else 400
                raise Refusal(status, str(problem)) from None
            if exits := [row for row in delivery.rows if row.pop(mist.IS_EXIT, False)]:
                await service.slow.run(partial(_join_to_entries, exits, served.intake))
            # A vendor cannot mend a record and send it again, so the others are kept.
            rows, _ = await served.intake.checked(delivery.rows, skip_bad_rows=True)
            repeated, left_out = await service.store(rows)
        unfit = len(delivery.rows) - len(rows)
        not_used = delivery.not_used | ({"does not suit the analysis": unfit} if unfit else {})
        not_used |= {"erased or opted out": left_out} if left_out else {}
        service.metrics.count(metrics.NOT_USED, sum(not_used.values()))
        return answers.Delivered(len(rows) - left_out, repeated, not_used)


def _join_to_entries(exits: list[dict[str, Any]], intake: Intake, database: Database) -> None:
    """Mist reports a zone's entry and its exit as they happen, and so in two requests."""
    for row in exits:
        row["end"], left = row["time"], round(row["time"] * SECOND)
        with suppress(ValueError):  # an id that the intake will refuse
            stored = database.of_visitor(events.mark(intake.hashed(row["visitor"])), 0, _LOOK_BACK)
            earlier = [
                (seen.time, seen.end is not None)
                for seen in (events.decode(each.event) for each in stored)
                if seen.place == row["place"] and 0 <= left - seen.time <= MAX_ROW_DAYS * DAY
            ]
            entered, has_ended = max(earlier, default=(left, True))
            if not has_ended:
                row["time"] = entered / SECOND
