"""Real servers on loopback and workers in this process, for the tests and the benchmarks."""

import asyncio
import gc
import http.client
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from footfall.server.asgi import Application
from footfall.server.metrics import Metrics, shared_counters
from footfall.server.routes import Api
from footfall.server.service import Service
from footfall.server.settings import Settings
from footfall.server.tokens import Tokens
from footfall.store.database import default_url, open_database

TOKEN = "a-token-that-is-only-for-tests"


class Answer(NamedTuple):
    status: int
    headers: Any
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result


class Calls:
    """The usual requests, made through a subclass's `ask`."""

    log = ""

    def ok(self, method, path, body=None):
        answer = self.ask(method, path, body)
        assert answer.status == 200, answer.text + self.log
        return answer.json

    def send(self, rows):
        return self.ok("POST", "/v1/events", rows)

    def visitor(self, id_, route="", method="GET"):
        return self.ok(method, f"/v1/visitors/{quote(id_, safe='')}{route}")

    def rank(self, id_=None, **asked):
        return self.ok("POST", "/v1/rank", {"visitor": id_, **asked})


class Server(Calls):
    """`footfall serve`, or another command that serves, on a free port."""

    def __init__(
        self, *arguments, command="serve", port=0, program=("-m", "footfall"), **variables
    ):
        descriptor, name = tempfile.mkstemp()
        self._log = Path(name)
        environment = os.environ | {"FOOTFALL_TOKEN": TOKEN} | variables
        words = [sys.executable, *program, command, *map(str, arguments), f"--port={port}"]
        self.process = subprocess.Popen(
            words, stdout=descriptor, stderr=descriptor, env=environment
        )
        os.close(descriptor)
        address = r"http://127\.0\.0\.1:(\d+)"
        eventually(lambda: self.process.poll() is not None or re.search(address, self.log), 600)
        assert self.process.poll() is None, self.log
        self.port = int(re.search(address, self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self._log.unlink()

    @property
    def log(self):
        return self._log.read_text()

    def ask(self, method, path, body=None, token=TOKEN):
        """On a new connection, so that any worker may answer."""
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        is_json = isinstance(body, list | dict)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, json.dumps(body) if is_json else body, headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())


class Workers(Calls):
    """In this process, so quick to start. They share a database, and answer in turn."""

    def __init__(self, folder, count=1, database=None, opt_out=()):
        self.database = database or default_url(folder)
        open_database(self.database, create=True).close()
        settings, counters = Settings(folder, self.database, TOKEN, opt_out), shared_counters(count)
        self.services = [Service(settings, Metrics(counters, n)) for n in range(count)]
        apps = [Application(Api(it).routes, Tokens(TOKEN), it.metrics) for it in self.services]
        self._apps, self._loop = itertools.cycle(apps), asyncio.new_event_loop()
        self.run = self._loop.run_until_complete

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._loop.close()
        for service in self.services:
            service.close()
        gc.unfreeze()

    def ask(self, method, path, body=None, headers=None):
        return self.run(self.asking(method, path, body, headers=headers))

    async def asking(self, method, path, body=None, delay=0, headers=None):
        async def receive():
            await asyncio.sleep(delay)
            return {"type": "http.request", "body": json.dumps(body).encode()}

        async def send(message):
            sent.append(message)

        sent, (path, _, query) = [], path.encode().partition(b"?")
        scope = {"method": method, "raw_path": path, "query_string": query}
        headers = {"authorization": f"Bearer {TOKEN}"} if headers is None else headers
        scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
        await next(self._apps)(scope, receive, send)
        return Answer(sent[0]["status"], dict(sent[0]["headers"]), sent[1]["body"].decode())


def kill_under_load(server, sender, place, seconds):
    """Send from several threads, kill -9 the server, and give the events that it acknowledged."""
    acknowledged = []

    def send(visitor):
        with suppress(OSError, http.client.HTTPException):
            for batch in itertools.count():
                times = [1_780_000_000 + 20 * batch + row for row in range(20)]
                rows = [
                    {"type": "presence", "visitor": visitor, "time": each, "place": place}
                    for each in times
                ]
                if server.ask("POST", "/v1/events", rows).status == 200:
                    acknowledged.extend((visitor, each) for each in times)

    threads = [threading.Thread(target=send, args=[f"{sender}-{n}"]) for n in range(4)]
    for thread in threads:
        thread.start()
    eventually(lambda: acknowledged)
    time.sleep(seconds)
    server.process.kill()
    for thread in threads:
        thread.join()
    return set(acknowledged)


def stored_events(server, visitors):
    return {
        (visitor, datetime.fromisoformat(event["time"]).timestamp())
        for visitor in visitors
        for event in server.visitor(visitor)["events"]
    }
