"""The names of an event's columns, understood as the headers of a file are.

Only the spellings that can mean little else count. A file's reader also tries loose ones such as
`device`, and prints its guess for someone to see. Nobody would see it here.
"""

from collections.abc import Mapping
from functools import lru_cache

from footfall.io.addresses import names_someone
from footfall.io.columns import is_plain, is_usual_for
from footfall.store.events import TABLE_OF
from footfall.tables import SCHEMAS

_REMEMBERED = 4_096


class Headers:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        """`chosen` is the analysis's --column."""
        self._chosen = chosen
        self.role = lru_cache(_REMEMBERED)(self._role)
        self.is_an_id = lru_cache(_REMEMBERED)(self._is_an_id)

    def _role(self, kind: str, name: str) -> str | None:
        """
        >>> headers = Headers({"visitor": "badge"})
        >>> [headers.role("presence", name) for name in ("badge", "Timestamp", "duration_ms")]
        ['visitor', 'time', None]
        """
        schema = SCHEMAS[TABLE_OF[kind]]
        for role in schema.roles:
            if name == self._chosen.get(f"{schema.name}.{role}", self._chosen.get(role)):
                return role if is_plain(name, role) else None
        spelled = (
            role for role in schema.roles if is_usual_for(name, role) and is_plain(name, role)
        )
        return next(spelled, None)

    def _is_an_id(self, name: str) -> bool:
        """Whether a column so named would hold a visitor's id, login or address."""
        is_an_id = self.role("interaction", name) == "visitor" or is_usual_for(name, "id")
        return is_an_id or names_someone(name, "interactions")
