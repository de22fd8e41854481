"""Finding our own columns: which row is the header, and which header plays which role."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from footfall.errors import InputError
from footfall.tables import SCHEMAS, Schema
from footfall.wording import listed, quoted

# Headers that can mean little else. Two of them for one role are an error.
_SPELLINGS = {
    "visitor": "visitor visitorid user userid uid mac macaddress macaddr clientmac devicemac "
    "deviceid clientid wifiid customerid personid pedestrianid trackid trajectoryid trajid mmsi "
    "callingstationid",
    "time": "time timestamp ts datetime start starttime startedat starttimestamp firstseen "
    "seenat eventtime utctime localtime checkintime trackedat "
    "connecttime timein entrytime arrivaltime",
    "end": "end endtime endedat endtimestamp stoptime finishedat lastseen "
    "disconnecttime timeout exittime departuretime",
    "dwell": "dwell dwelltime duration sessiontime sessionduration stayduration",
    "place": "place placeid zone zoneid area areaid venueid poi poiid locationid shopid sensor "
    "sensorid ap apid apmac accesspoint",
    "sensor": "sensor sensorid ap apid accesspoint accesspointid",
    "x": "x posx xpos xcoord xcoordinate easting",
    "y": "y posy ypos ycoord ycoordinate northing",
    "z": "z posz zpos",
    "lat": "lat latitude",
    "lon": "lon lng long longitude",
    "floor": "floor level floorid storey floornumber floornum",
    "name": "name placename shopname storename venuename displayname",
    "category": "category categoryname venuecategory",
    "parent": "parent parentid parentzone parentplace",
    "open_from": "openfrom openedon opendate leasestart",
    "open_until": "openuntil opento closedon closedate leaseend",
    "query": "query searchterm searchquery",
    "item": "item itemid productid movieid sku",
    "rating": "rating stars",
    "attribute": "attribute property predicate",
    "intentful": "intentful intent",
    "id": "id login loginid appid accountid",
    "staff": "staff isstaff employee",
    "entries": "entries entrances peoplein countin",
}
# Headers that count only when none of the above is there.
_LOOSE_SPELLINGS = {
    "visitor": "device client customer person member ped track",
    "time": "t when seen epoch date day",
    "end": "stop until finish",
    "place": "location venue shop store room unit apname zonename",
    "sensor": "apmac mac bssid apname place",
    "name": "tenant title label",
    "category": "type sector trade",
    "query": "search term text keywords q",
    "item": "product movie film",
    "rating": "score",
    "intentful": "label",
    "entries": "count in people visitors",
}
# A bare `id` is whatever the table is about, and a `name` may stand in for that.
_LAST_RESORTS = {"visitor": ("id",), "sensor": ("id", "name")}
_OF_A_PLACE = (("place", "placeid"), ("id", "poiid", "venueid", "locationid", "shopid", "zoneid"))
_DATE_HEADERS = ("date", "day", "datum", "fecha")
# A MAC, IP or e-mail address, or a time: such a row is a record, and no message may quote it.
_PRIVATE = (
    r"(?i)(?:[0-9a-f]{2}[:-]){5}[0-9a-f]{2}|\b(?:\d{1,3}\.){3}\d|\w@[\w-]+\.\w"
    r"|\d{4}-\d\d-\d\d[T ]\d\d:"
)
_CLOCK_WORDS = "hour|clock|time|zeit|heure|hora"

_SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "milliseconds": 1e-3}
_SECONDS |= {"m": 60, "min": 60, "mins": 60, "minutes": 60, "h": 3600, "hrs": 3600, "hours": 3600}
_METRES = {"m": 1, "metres": 1, "meters": 1, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048}
_DEGREES = {"deg": 1.0, "degrees": 1.0}
_UNITS: dict[str, Mapping[str, float]] = {
    "dwell": _SECONDS,
    **dict.fromkeys(("x", "y", "z"), _METRES),
    **dict.fromkeys(("lat", "lon"), _DEGREES),
}


class MissingColumnsError(InputError):
    """No row has the columns that the table needs."""


@dataclass(frozen=True)
class Column:
    """Where a role is found: one column, or several for a date and an hour."""

    indices: tuple[int, ...]
    header: str
    scale: float = 1.0  # to seconds or metres, from a unit in the header
    is_utc: bool = False


@lru_cache(maxsize=4096)
def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())


def _spells(header: str, spellings: Sequence[str], role: str) -> bool:
    """Whether the header is one of the spellings, perhaps with a unit after it."""
    key = _key(header)
    suffixes = ("utc", "local", "s", "ms", "seconds") if role in ("time", "end") else ()
    return key in spellings or any(
        key.endswith(unit) and key[: -len(unit)] in spellings
        for unit in (*_UNITS.get(role, ()), *suffixes)
    )


def _column(role: str, headers: Sequence[str], indices: Sequence[int]) -> Column:
    header = "+".join(headers[index].strip() for index in indices)
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", unicodedata.normalize("NFKC", header))
    words = [word.lower() for word in words]
    scale = _UNITS.get(role, {}).get(words[-1], 1.0) if words else 1.0
    return Column(tuple(indices), header, scale, is_utc="utc" in words or "gmt" in words)


def is_usual_for(header: str, role: str) -> bool:
    """Whether a header can mean little else.

    >>> is_usual_for("User ID", "visitor"), is_usual_for("device", "visitor")
    (True, False)
    """
    return _spells(header, _SPELLINGS.get(role, role).split(), role)


def is_plain(header: str, role: str) -> bool:
    """Whether a header states no unit but seconds or metres, and no clock."""
    column = _column(role, [header], [0])
    return column.scale == 1 and not column.is_utc


def property_for(role: str, properties: Mapping[str, str]) -> str | None:
    """The value that a plan's feature has for a role."""
    by_key = {_key(name): value for name, value in properties.items()}
    spellings = f"{_SPELLINGS.get(role, role)} {_LOOSE_SPELLINGS.get(role, '')}".split()
    usable = _OF_A_PLACE[0] if role == "place" else spellings
    return next((by_key[spelling] for spelling in usable if spelling in by_key), None)


class ColumnFinder:
    """Matches headers to roles, by the user's `--column` choices and then by usual spellings."""

    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = dict(chosen)
        self._unmet = set(chosen)
        roles = {role for schema in SCHEMAS.values() for role in schema.required + schema.optional}
        for name in chosen:
            table, _, role = name.rpartition(".")
            if role not in roles or (table and table not in SCHEMAS):
                raise InputError(
                    f"--column {quoted(name)} names no role. Choose from {', '.join(sorted(roles))}"
                    ", or put a table first, as in places.name."
                )

    def fits(self, headers: Sequence[str], schemas: Sequence[Schema]) -> bool:
        return any(not self._missing(headers, schema) for schema in schemas)

    def header_row(self, rows: Sequence[Sequence[str]], schemas: Sequence[Schema]) -> int:
        """The first row with the columns of one of the schemas: titles above it are skipped."""
        if not any(any(row) for row in rows):
            raise MissingColumnsError("it is empty. Give a table with a header row.")
        for number, row in enumerate(rows):
            if self.fits(row, schemas):
                return number
        best = min(rows, key=lambda row: (len(self._missing(row, schemas[0])), -len(row)))
        raise MissingColumnsError(self._describe_missing(best, schemas))

    def match(
        self, origin: str, headers: Sequence[str], schemas: Sequence[Schema]
    ) -> tuple[Schema, dict[str, Column]]:
        """The first schema that the headers satisfy, and the column of each of its roles."""
        schema = next((each for each in schemas if not self._missing(headers, each)), None)
        if schema is None:
            raise InputError(f"{origin}: {self._describe_missing(headers, schemas)}")
        columns = {}
        for role, candidates in self._candidates(headers, schema).items():
            if len(candidates) > 1:
                names = listed(quoted(column.header) for column in candidates)
                raise InputError(
                    f"{origin}: columns {names} could each be the {role}. "
                    f"Choose with --column {role}={candidates[0].header}."
                )
            columns[role] = candidates[0]
            if self._chosen_indices(headers, schema, role):
                self._unmet.discard(self._choice_name(schema, role))
        return schema, columns

    def refuse_unmet_choices(self) -> None:
        """A choice that fitted no table is a typing mistake, not something to pass over."""
        for name in sorted(self._unmet):
            raise InputError(
                f"--column {name}={self._chosen[name]}: no table that has a "
                f"{name.rpartition('.')[2]} has that column. Check its spelling."
            )

    def _choice_name(self, schema: Schema, role: str) -> str:
        return f"{schema.name}.{role}" if f"{schema.name}.{role}" in self._chosen else role

    def _chosen_indices(self, headers: Sequence[str], schema: Schema, role: str) -> list[int]:
        choice = self._chosen.get(self._choice_name(schema, role))
        if choice is None:
            return []
        exact = [header.strip() for header in headers]
        keys = [_key(header) or header for header in headers]
        for names in ([choice], choice.split("+") if role in ("time", "end") else [choice]):
            if all(name in exact or _key(name) in keys for name in names):
                return [exact.index(n) if n in exact else keys.index(_key(n)) for n in names]
        return []

    def _candidates(self, headers: Sequence[str], schema: Schema) -> dict[str, list[Column]]:
        chosen = {role: self._chosen_indices(headers, schema, role) for role in schema.roles}
        found = {role: [_column(role, headers, at)] for role, at in chosen.items() if at}
        taken = {index for indices in chosen.values() for index in indices}
        for role in schema.roles:
            if role in found:
                continue
            free = [(index, header) for index, header in enumerate(headers) if index not in taken]
            for tier in _tiers(schema, role):
                if hits := [index for index, header in free if _spells(header, tier, role)]:
                    found[role] = [_column(role, headers, [index]) for index in hits]
                    break
        if "time" in schema.roles and "time" not in found:
            hits = [n for n, header in enumerate(headers) if _key(header).endswith("timestamp")]
            ends = [column.indices[0] for column in found.get("end", [])]
            if columns := [_column("time", headers, [n]) for n in hits if n not in ends]:
                found["time"] = columns
        return found

    def _missing(self, headers: Sequence[str], schema: Schema) -> list[str]:
        found = self._candidates(headers, schema).keys()
        missing = [role for role in schema.required if role not in found]
        if schema.needs_coordinates and not ({"x", "y"} <= found or {"lat", "lon"} <= found):
            pair = ("lat", "lon") if {"lat", "lon"} & found else ("x", "y")
            missing += [role for role in pair if role not in found]
        return missing

    def _describe_missing(self, headers: Sequence[str], schemas: Sequence[Schema]) -> str:
        schema = min(schemas, key=lambda each: len(self._missing(headers, each)))
        missing = self._missing(headers, schema)
        if re.search(_PRIVATE, " ".join(headers)):
            return (
                "it has no header row. Give a table with one, or name an export's format with "
                "--format."
            )
        has = listed((quoted(header) for header in headers if header.strip()), most=20)
        choice = self._chosen.get(self._choice_name(schema, missing[0]))
        if choice is not None:
            return f"--column {missing[0]}={choice} names no column. Its columns are {has}."
        return (
            f"no column found for the {schema.name} table's {listed(missing)}. Its columns are "
            f"{has}. Name the right one with --column {missing[0]}=HEADER."
        )


def _tiers(schema: Schema, role: str) -> Sequence[Sequence[str]]:
    usual = [_SPELLINGS.get(role, _key(role)).split(), _LOOSE_SPELLINGS.get(role, "").split()]
    if (schema.name, role) == ("places", "place"):
        # Here `area` and `zone` may describe a place, so its id is looked for first.
        return [*_OF_A_PLACE, *usual, ("name",)]
    if (schema.name, role) == ("links", "visitor"):
        return usual
    return [*usual, *([name] for name in _LAST_RESORTS.get(role, ()))]


def is_date_header(header: str) -> bool:
    return _key(header) in _DATE_HEADERS


def date_and_clock(headers: Sequence[str], chosen: str) -> str:
    """What to suggest for --column time when the chosen header holds only half of the time."""
    if not is_date_header(chosen):
        return next((h.strip() for h in headers if is_date_header(h)), "DATE") + "+" + chosen
    clocks = (h.strip() for h in headers if re.search(_CLOCK_WORDS, _key(h)))
    return chosen + "+" + next(clocks, "HOUR")
