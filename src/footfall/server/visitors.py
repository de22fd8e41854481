"""Each visitor's live events, as of the latest commit by any worker."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import Any

from footfall.server import limits
from footfall.server.refusal import Refusal
from footfall.server.served import Served
from footfall.store import events
from footfall.store.database import Database
from footfall.store.events import Event


class Visitor:
    """One id, with the logins and devices that are linked to it."""

    __slots__ = (
        "derived",
        "events",
        "has_past",
        "marks",
        "read",
        "received",
        "size",
        "told",
        "version",
    )

    def __init__(
        self,
        marks: tuple[int, ...],
        has_past: bool,
        analysed_through: int,
        sharers: Iterable[int] = (),
    ) -> None:
        """`sharers` are the logins of a shared device, whose searches it has made."""
        self.marks, self.has_past = marks, has_past
        # A list is replaced and never changed, so that the slow thread can go on reading it.
        self.events: dict[int, list[Event]] = {mark: [] for mark in (*marks, *sharers)}
        self.read = dict.fromkeys(self.events, analysed_through if has_past else 0)
        self.version, self.received, self.size = -1, 0, 0
        self.derived: dict[str, Any] = {}  # what models made of the rows, until another comes
        self.told: Any = None  # the ranker's state, which a later row can be added to

    def past(self, mark: int) -> int | None:
        """What to look the analysis up by: nothing, once the visitor has been erased."""
        return mark if self.has_past else None

    def live(self, kind: str, marks: Iterable[int] | None = None) -> list[Event]:
        rows = (self.events[mark] for mark in (self.marks if marks is None else marks))
        return [event for own in rows for event in own if event.type == kind]

    def catch_up(self, database: Database) -> None:
        for mark in self.read:
            if new := database.of_visitor(mark, self.read[mark], limits.REPLAYED_EVENTS):
                rows = [*self.events[mark], *(events.decode(each.event) for each in new)]
                self.events[mark], self.read[mark] = rows[-limits.REPLAYED_EVENTS :], new[-1].number
                self.received, self.derived = max(self.received, new[-1].received), {}


class Visitors:
    """The latest asked for are kept. The database is the truth, so any may be dropped."""

    def __init__(self, served: Served, database: Database) -> None:
        self.served, self._database = served, database
        self._kept: OrderedDict[str | int, Visitor] = OrderedDict()
        self._erased: set[int] = set()
        self._version, self._removals, self._erasure, self._rows = -1, 0, 0, 0

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, given: str | int) -> Visitor:
        version = self._refresh()
        if (visitor := self._kept.get(given)) is None:
            visitor = self._new(given)
        if visitor.version != version:
            self._update(given, visitor)
            visitor.version = version
        self._kept.move_to_end(given)
        return visitor

    def _refresh(self) -> int:
        """Drop what has been erased or has expired. Gives the database's version."""
        if (version := self._database.version()) != self._version:
            if (removals := self._database.removals()) != self._removals:
                self._note_erasures()
                self._kept.clear()
                self._removals, self._rows = removals, 0
            self._version = version
        return version

    def hashed(self, given: str | int) -> str:
        if len(str(given)) > limits.ID_LENGTH:
            raise Refusal(400, f"A visitor's id has at most {limits.ID_LENGTH} characters.")
        try:
            return self.served.intake.hashed(given)
        except ValueError as problem:
            raise Refusal(400, f"The id is not valid: {problem}.") from None

    def _new(self, given: str | int) -> Visitor:
        mark, served = events.mark(self.hashed(given)), self.served
        marks = served.past.person(mark, self._erased)
        sharers = served.past.logins_of(mark, self._erased)
        return Visitor(marks, mark not in self._erased, served.analysed_through, sharers)

    def _update(self, given: str | int, visitor: Visitor) -> None:
        before = visitor.derived
        visitor.catch_up(self._database)
        self._kept[given] = visitor
        self._kept.move_to_end(given)
        is_changed = visitor.derived is not before
        self.grow(
            given,
            visitor,
            sum(map(len, visitor.events.values())) - visitor.size if is_changed else 0,
        )

    def grow(self, given: str | int, visitor: Visitor, rows: int) -> None:
        """Count more rows as held for a visitor, and drop others to stay within the limits."""
        if self._kept.get(given) is visitor:
            visitor.size += rows
            self._rows += rows
        while len(self._kept) > 1 and (
            len(self._kept) > limits.CACHED_VISITORS or self._rows > limits.CACHED_ROWS
        ):
            self._rows -= self._kept.popitem(last=False)[1].size

    def _note_erasures(self) -> None:
        if erasures := self._database.erasures(self._erasure):
            self._erased.update(mark for _, mark in erasures)
            self._erasure = erasures[-1][0]
