"""Sending batches of events to a server, again if it is busy or restarting."""

import http.client
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec

from footfall.errors import InputError
from footfall.server.tokens import TOKEN_VARIABLE, checked

_PATIENCE = 60  # seconds
_BUSY = (408, 429, 502, 503, 504)


class Client:
    """It follows no redirect, so the token goes to the given server alone."""

    def __init__(self, url: str, token: str) -> None:
        kinds = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
        try:
            parts = urlsplit(url)
            if not parts.hostname or not parts.path.isascii():
                raise ValueError
            self._connection = kinds[parts.scheme](parts.hostname, parts.port, timeout=_PATIENCE)
        except (KeyError, ValueError, http.client.InvalidURL):
            raise InputError("--url is not valid: give one like http://127.0.0.1:8000.") from None
        self._name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        self._path = parts.path.rstrip("/").removesuffix("/v1/events") + "/v1/events"
        self._headers = {
            "Authorization": f"Bearer {checked(token)}",
            "Content-Type": "application/json",
        }
        self.sent = 0

    def close(self) -> None:
        self._connection.close()

    def send(self, rows: list[dict[str, Any]]) -> None:
        """Each row needs an `id`, for a retry to be harmless."""
        body, deadline = msgspec.json.encode(rows), time.monotonic() + _PATIENCE
        while True:
            status, told = self._post(body)
            if status == 200:
                self.sent += len(rows)
                return
            # A server that has never answered is more likely a wrong URL than a restart.
            may_recover = status in _BUSY or (status is None and self.sent)
            if not may_recover or time.monotonic() > deadline:
                break
            time.sleep(0.5)
        if status in (401, 403):
            told = f"Set {TOKEN_VARIABLE} to its token, or to one with the scope events."
        what = "cannot be reached" if status is None else f"answered {status}"
        raise InputError(f"{self._name} {what}, after {self.sent:,} events. {told}")

    def _post(self, body: bytes) -> tuple[int | None, str]:
        try:
            self._connection.request("POST", self._path, body, self._headers)
            response = self._connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException) as problem:
            self._connection.close()
            return None, f"Check --url, and that footfall serve is running ({problem})."
        with suppress(msgspec.DecodeError, TypeError, KeyError):
            return response.status, str(msgspec.json.decode(answer)["error"])
        return response.status, "Check --url."
