"""Routes that Wi-Fi vendors post to. They send no token, but prove that they know a secret."""

import os
from collections.abc import Callable, Mapping

from footfall.errors import InputError
from footfall.io.formats import meraki, mist
from footfall.io.formats.webhooks import Delivery, NotAuthenticError
from footfall.server import answers, metrics
from footfall.server.asgi import Document, Request, Route
from footfall.server.refusal import Refusal
from footfall.server.service import Service
from footfall.server.waiting import WaitingRoom

MERAKI_SECRET, MERAKI_VALIDATOR = "FOOTFALL_MERAKI_SECRET", "FOOTFALL_MERAKI_VALIDATOR"
MIST_SECRET = "FOOTFALL_MIST_SECRET"
_Receive = Callable[[bytes, Mapping[str, str], str, list[str] | None], Delivery]


class Receivers:
    """A vendor has routes only if its secret is set."""

    def __init__(self, service: Service) -> None:
        # Anyone may send a body here, so these cannot crowd out those of /v1/events.
        self._service, self._room = service, WaitingRoom()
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
        floors = served.manifest["options"].get("floor_name")
        async with self._room.body_of(request) as body:
            try:
                delivery = await service.slow.run(lambda _: receive(body, headers, secret, floors))
            except InputError as problem:
                status = 401 if isinstance(problem, NotAuthenticError) else 400
                raise Refusal(status, str(problem)) from None
            # A vendor cannot mend a record and send it again, so the others are kept.
            rows, _ = await served.intake.checked(delivery.rows, skip_bad_rows=True)
            new = await service.store(rows)
        unfit = len(delivery.rows) - len(rows)
        not_used = delivery.not_used | ({"does not suit the analysis": unfit} if unfit else {})
        service.metrics.count(metrics.NOT_USED, sum(not_used.values()))
        return answers.Delivered(len(rows), len(rows) - new, not_used)
