"""The formats that are read, and how each is known by its content."""

import json
import re
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from footfall.errors import InputError
from footfall.io.columns import ColumnFinder
from footfall.io.formats.text import blocks, head_of
from footfall.tables import LOGS, MAX_HEADER_ROW, MAX_PLAN_BYTES, SCHEMAS

_JSON = r"\A\s*[\[{]"
_NEAR_THE_TOP = rf"\A(?:.*\n){{0,{MAX_HEADER_ROW}}}?"
_SEGMENT_CALLS = "track|page|screen|identify|group|alias"
# The tables that ask for so many columns that no export has them by chance.
_TELLING = (*LOGS, "searches", "interactions")
_BINARY = (".parquet", ".pq", ".xlsx", ".xlsm", ".xls", ".ods")


@dataclass(frozen=True)
class Format:
    name: str  # of its module too, which has a function `read`
    title: str
    tables: tuple[str, ...]
    fields: str  # what becomes what, for `inspect`
    signs: tuple[str, ...] = ()  # patterns that are all found in a file's head
    # For tables that only some files give: a pattern that such a file has somewhere.
    marks: Mapping[str, str] = field(default_factory=dict, hash=False)
    is_checkins: bool = False
    files_stand_alone: bool = False  # no record changes what another file's mean

    @property
    def own_tables(self) -> Sequence[str]:
        """Its tables, less those that only describe its log."""
        return [name for name in self.tables if name in LOGS] or self.tables

    def tables_in(self, files: Sequence[Path]) -> list[str]:
        if not (unseen := dict(self.marks)):
            return list(self.tables)
        texts = (block for file in files for block in blocks(file, "}", MAX_PLAN_BYTES))
        for text in map(head_of, files) if self.is_checkins else texts:
            unseen = {name: mark for name, mark in unseen.items() if not re.search(mark, text)}
            if not unseen:
                break
        return [name for name in self.tables if name not in unseen] or [self.tables[-1]]


def _key(name: str, value: str = "") -> str:
    return rf'"{name}"\s*:\s*{value}'


def _header(*names: str) -> str:
    """A line with these names as cells. The query that made the file may lie beside it."""
    cells = "".join(rf'(?=(?:.*[,;\t|])?[ "]*{name}[ "]*(?:[,;\t|]|$))' for name in names)
    return rf"(?im){_NEAR_THE_TOP}(?=.*{names[0]})(?!.*select ){cells}"


_ALL = (
    Format(
        "radius-detail",
        "FreeRADIUS detail file",
        ("presence",),
        "visitor=Calling-Station-Id, place=Called-Station-Id, time=Timestamp-Acct-Delay-Time",
        (r"\n\tAcct-Status-Type = ",),
    ),
    Format(
        "meraki",
        "Meraki Scanning API payloads",
        ("positions", "presence"),
        "visitor=clientMac, x, y, lat, lon and floor from locations, place=nearestApMac",
        (_JSON, _key("observations", r"\["), _key("(networkId|apMac|clientMac)")),
        {"positions": _key("locations", r"\[\s*\{"), "presence": _key("nearestApMac")},
        files_stand_alone=True,
    ),
    Format(
        "mist",
        "Mist webhook payloads",
        ("positions", "presence"),
        "visitor=mac or id, x, y, floor=map_id, place=ap or zone_id",
        (_JSON, _key("events", r"\["), _key("(topic|site_id)")),
        {"positions": _key("topic", '"location'), "presence": _key("topic", '"(zone|client)')},
    ),
    Format(
        "unifi",
        "UniFi session list",
        ("presence",),
        "visitor=mac, place=ap_mac, time=assoc_time, dwell=duration",
        (_JSON, _key("assoc_time"), _key("mac"), _key("duration")),
    ),
    Format(
        "ga4",
        "Google Analytics 4 export",
        ("searches",),
        "visitor=user_id or user_pseudo_id, time=event_timestamp, query=search_term",
        (_JSON, _key("event_name"), _key("event_timestamp"), _key("event_params")),
    ),
    Format(
        "segment",
        "Segment export",
        ("searches",),
        "visitor=userId or anonymousId, time=timestamp, query=properties.query",
        (_JSON, _key("(anonymousId|messageId)"), _key("type", f'"({_SEGMENT_CALLS})"')),
    ),
    Format(
        "radacct",
        "radacct dump",
        ("presence",),
        "visitor=callingstationid, place=calledstationid, time=acctstarttime, end=acctstoptime",
        (r"\A\s*[^\s\[{]", _header("acctstarttime", "callingstationid", "calledstationid")),
    ),
    Format(
        "squid",
        "Squid access log",
        ("searches",),
        "visitor=the device at the client's address, query=the URL's search parameter",
        (_NEAR_THE_TOP + r"\d{9,10}\.\d{3} +-?\d+ \S+ [A-Z_]+/\d{3} \d+ ",),
    ),
    Format(
        "gowalla",
        "Gowalla check-ins",
        ("presence",),
        "visitor=column 1, time=2, lat=3, lon=4, place=5",
        (r"\A\s*\d+\t\d{4}-\d\d-\d\d[T ][\d:]{8}[-+Z][\d:]*(?:\t\S*){2}\t\w+[\t ]*\n",),
        is_checkins=True,
        files_stand_alone=True,
    ),
    Format(
        "foursquare",
        "Foursquare check-ins",
        ("presence", "places"),
        "visitor=column 1, place=2, category=4, lat=5, lon=6, time=8",
        (r"\A\s*\d+\t\w+\t(?:[^\t\n]*\t){0,5}\w{3} \w{3} \d\d [\d:]{8} \+0000 \d{4}",),
        {"places": r" \+0000 \d{4}\n"},
        is_checkins=True,
    ),
    Format(
        "imdf",
        "IMDF venue archive",
        ("places",),
        "place=the unit's id, name and category from its occupant, floor=the level's ordinal",
    ),
)
FORMATS = {each.name: each for each in _ALL}


def recognise(path: Path) -> Format | None:
    """None for an ordinary table, and for a file that cannot be opened: its reader says why."""
    if is_imdf(path):
        return FORMATS["imdf"]
    if not path.is_file() or is_binary(path):
        return None
    try:
        head = head_of(path)
    except InputError:
        return None
    for each in _ALL:
        # A sign that is tied to the start is not looked for anywhere else.
        found = ((re.match if r"\A" in sign else re.search)(sign, head) for sign in each.signs)
        if each.signs and all(found):
            is_plan = all(re.search(_key(name), head) for name in ("features", "geometry"))
            return None if is_plan or has_columns(path, _TELLING) else each
    return None


def is_binary(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_BINARY)


def has_columns(file: Path, tables: Sequence[str], chosen: Mapping[str, str] | None = None) -> bool:
    """Whether a text file begins as one of these tables. If so it is one, whatever else it has."""
    try:
        head = head_of(file).lstrip()
        if head.startswith(("{", "[")):
            first = json.JSONDecoder().raw_decode(head.lstrip("[ \t\n"))[0]
            headers = list(first) if isinstance(first, dict) else []
        else:
            headers = re.split(r"[,;\t|]", head.partition("\n")[0])
    except (InputError, ValueError, RecursionError):
        return False
    schemas = [SCHEMAS[name] for name in tables if name in _TELLING]
    return ColumnFinder(chosen or {}).fits(headers, schemas)


def is_imdf(path: Path) -> bool:
    """An archive, or the folder that it unpacks to."""
    if path.is_dir():
        return all((path / name).is_file() for name in ("manifest.json", "unit.geojson"))
    if path.suffix.lower() not in (".zip", ".imdf"):
        return False
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            return any(name.endswith("unit.geojson") for name in archive.namelist())
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return False
