"""From a request's rows to events: checked, hashed, and on the analysis's clock."""

import asyncio
import time
from functools import lru_cache, partial
from typing import Any

import msgspec

from footfall.io.addresses import is_an_address, without_addresses_in
from footfall.options import ReadOptions
from footfall.server import bodies, limits, spelling
from footfall.server.headers import Headers
from footfall.server.refusal import Refusal
from footfall.server.times import Times
from footfall.store import events
from footfall.store.database import Row
from footfall.store.events import Event
from footfall.store.key import Hasher
from footfall.tables import DAY, MAX_ROW_DAYS, SCHEMAS, SECOND
from footfall.wording import listed, quoted

_TURN = 0.0003  # seconds of checking rows before other requests get a turn
_LIST = msgspec.json.Decoder(list[Any])
_TYPES: dict[str, type[bodies.AnyRow]] = {
    "presence": bodies.Presence,
    "position": bodies.Position,
    "search": bodies.Search,
    "interaction": bodies.Interaction,
}
_COLUMNS = {name: {"type", *kind.__struct_fields__} for name, kind in _TYPES.items()}
_NOT_CONTEXT = set(SCHEMAS["interactions"].roles)
_MOST_IGNORED = 20


class Intake:
    def __init__(
        self, hasher: Hasher, times: Times, options: ReadOptions, in_degrees: bool
    ) -> None:
        """`options` are those that the analysed log was read with."""
        self._hasher, self._times, self._in_degrees = hasher, times, in_degrees
        self._headers = Headers(options.column or {})
        self._floor = lru_cache(256)(partial(spelling.floor_name, options=options))

    async def rows(self, body: bytes) -> tuple[list[Row], list[str]]:
        """All the rows, or a refusal that names the first bad one; and the columns not stored."""
        given = bodies.decoded(body, _LIST)
        if len(given) > limits.BATCH_ROWS:
            raise Refusal(413, f"A batch has at most {limits.BATCH_ROWS:,} rows. Split it.")
        return await self.checked(given)

    async def checked(
        self, given: list[Any], skip_bad_rows: bool = False
    ) -> tuple[list[Row], list[str]]:
        rows, turn_ends = [], time.perf_counter() + _TURN
        ignored: set[str] = set()
        for index, row in enumerate(given):
            try:
                rows.append(self._row(row, ignored))
            except (ValueError, msgspec.ValidationError) as problem:
                told = f"Row {index + 1} (index {index}): {bodies.plainly(problem)}."
                if not skip_bad_rows:
                    raise Refusal(400, f"{told} No row was stored.", index=index) from None
            # Not a thread: that would hold the GIL for longer, and reads would wait for it.
            if time.perf_counter() > turn_ends:
                await asyncio.sleep(0)
                turn_ends = time.perf_counter() + _TURN
        return rows, sorted(name[: limits.ID_LENGTH] for name in ignored)[:_MOST_IGNORED]

    def hashed(self, visitor: str | int) -> str:
        if (key := spelling.visitor_key(str(visitor))) is None:
            raise ValueError("`visitor` is blank, or a word for nobody such as null or unknown")
        return self._hasher.once(key)

    def _row(self, given: Any, ignored: set[str]) -> Row:
        row = _typed(given, self._headers, ignored)
        event = self._event(row)
        # A client may have built its `id` from the visitor's.
        retry = None if row.id is None else events.mark(self._hasher.one(f"\0{row.id}"))
        return Row(events.mark(event.visitor), retry, events.encode(event))

    def _event(self, row: bodies.AnyRow) -> Event:
        visitor, start = self.hashed(row.visitor), self._time("time", row.time)
        if isinstance(row, bodies.Presence):
            event = Event("presence", visitor, start, self._end(row, start))
            event.place = _text("place", row.place)
            if self._in_degrees and row.lat is not None and row.lon is not None:
                event.lat, event.lon = row.lat, row.lon
            return event
        if isinstance(row, bodies.Position):
            return self._located(Event("position", visitor, start, z=row.z), row)
        if isinstance(row, bodies.Search):
            return Event(
                "search", visitor, start, query=without_addresses_in(_text("query", row.query))
            )
        event = Event("interaction", visitor, start, rating=row.rating, order=row.order)
        event.item, event.context = _text("item", row.item), _context(row.context or {}) or None
        return event

    def _time(self, name: str, value: str | float) -> int:
        try:
            return self._times.read(value)
        except ValueError as problem:
            raise ValueError(f"`{name}` {quoted(value)} {problem}") from None

    def _end(self, row: bodies.Presence, start: int) -> int | None:
        if row.end is None:
            return None if row.dwell is None else start + round(row.dwell * SECOND)
        end = self._time("end", row.end)
        if not start <= end <= start + MAX_ROW_DAYS * DAY:
            raise ValueError(f"`end` is before `time`, or over {MAX_ROW_DAYS} days after it")
        return end

    def _located(self, event: Event, row: bodies.Position) -> Event:
        if self._in_degrees and row.lat is not None and row.lon is not None:
            event.lat, event.lon = row.lat, row.lon
        elif not self._in_degrees and row.x is not None and row.y is not None:
            event.x, event.y = row.x, row.y
        else:
            pair = "`lat` and `lon`" if self._in_degrees else "`x` and `y` in metres"
            raise ValueError(f"a position in this venue needs {pair}")
        if row.floor is not None:
            event.floor = self._floor(str(row.floor))
        return event


def _typed(given: Any, headers: Headers, ignored: set[str]) -> bodies.AnyRow:
    kind = given.get("type") if isinstance(given, dict) else None
    if not isinstance(kind, str) or kind not in _TYPES:
        raise ValueError(f"give an object whose `type` is {listed(_TYPES, 'or')}")
    if len(given) > limits.ROW_COLUMNS:
        raise ValueError(f"a row has at most {limits.ROW_COLUMNS} columns")
    # An empty cell is no value, and a number may come as text, as in a CSV file.
    row = {name: value for name, value in given.items() if value is not None and value != ""}
    if others := row.keys() - _COLUMNS[kind]:
        if nested := [name for name in others if isinstance(row[name], dict | list)]:
            raise ValueError(f"{quoted(min(nested))} is nested. Give text or a number")
        others -= _give_roles(row, kind, others, headers)
        if kind != "interaction":
            ignored |= others
        elif isinstance(context := row.get("context", {}), dict):
            row["context"] = {name: row[name] for name in row if name in others} | context
    typed = msgspec.convert(row, _TYPES[kind], strict=False)
    if isinstance(typed, bodies.Interaction) and (context := typed.context):
        # Context is stored as sent, so a second id there would be stored raw.
        for name in [name for name in context if _is_private(name, context[name], headers)]:
            ignored.add(name)
            del context[name]
    return typed


def _is_private(name: str, value: object, headers: Headers) -> bool:
    if name in _NOT_CONTEXT or headers.is_an_id(name):
        return True
    return isinstance(value, str) and is_an_address(name, value)


def _give_roles(row: dict[str, Any], kind: str, others: set[str], headers: Headers) -> set[str]:
    """Rename the columns that spell a role which the row lacks. Gives their old names."""
    names: dict[str, str] = {}
    for name in sorted(others):
        role = headers.role(kind, name) if len(name) <= limits.ID_LENGTH else None
        if role is not None and role not in row and names.setdefault(role, name) != name:
            both = listed(map(quoted, (names[role], name)))
            raise ValueError(f"{both} could each be the {role}. Name the right one `{role}`")
    row |= {role: row.pop(name) for role, name in names.items()}
    return set(names.values())


def _text(name: str, value: str | int) -> str:
    if (text := spelling.clean(str(value))) is None:
        raise ValueError(f"`{name}` is blank")
    return text


def _context(given: dict[str, Any]) -> dict[str, str]:
    """As text, which is how a log's cells would have it."""
    return {
        name: spelling.clean(value) or "" if isinstance(value, str) else str(value).lower()
        for name, value in given.items()
        if value is not None
    }
