"""Cisco Meraki Scanning API v3: saved payloads, and live requests."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import polars as pl

from footfall.errors import InputError
from footfall.io.formats import webhooks
from footfall.io.formats.documents import UNREADABLE, Record, decoded, documents, explained, framed
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import from_iso

_Number = float | str | None  # it also comes as "12.5", "NaN" and ""
_COLUMNS = dict.fromkeys(("visitor", "address", "time", "place", "floor"), pl.String)
_AXES = ("x", "y", "lat", "lon")
_UNKNOWN = frozenset([None, "", "NaN"])
_REMEDY = "Set the receiver's API version to V3 in the Meraki dashboard"


class _Plan(Record):
    id: str | None = None
    name: str | None = None
    x: _Number = None
    y: _Number = None


class _Location(Record, rename="camel"):
    time: str | None = None
    x: _Number = None
    y: _Number = None
    lat: _Number = None
    lng: _Number = None
    floor_plan_id: str | None = None
    floor_plan_name: str | None = None
    floorplan_name: str | None = None
    floor_plan: _Plan | None = None


class _Latest(Record, rename="camel"):
    time: str | None = None
    nearest_ap_mac: str | None = None


class _Observation(Record, rename="camel"):
    client_mac: str | None = None
    ipv4: str | None = None
    locations: list[_Location] | None = None
    latest_record: _Latest | None = None


class _Data(Record):
    observations: list[_Observation]


class _Payload(Record):
    version: str | float
    data: _Data
    type: str = "WiFi"


class _Unread(Record):
    observations: list[msgspec.Raw]


class _Request(Record):
    """A payload whose observations are read one by one, so that a bad one costs no other."""

    version: str | float
    data: _Unread
    type: str = "WiFi"


class _Envelope(Record):
    secret: str | None = None


def read(export: Export) -> Tables:
    return _tables(documents(export, _Payload), export)


def validation(validator: str) -> bytes:
    """The body that answers the dashboard's GET, which proves that the receiver is yours."""
    return validator.strip().encode()


def receive(body: bytes, headers: Mapping[str, str], secret: str) -> webhooks.Delivery:
    """The rows of one POST. Meraki puts the secret in the body, and signs no header."""
    try:
        given = decoded(body, _Envelope, "The request", _REMEDY).secret
    except InputError:
        given = None
    webhooks.authenticate(given, secret, secret, "secret")
    request = webhooks.one_request()
    sent, observations = decoded(body, _Request, "The request", _REMEDY), []
    decode = msgspec.json.Decoder(_Observation, strict=False).decode
    for raw in sent.data.observations:
        try:
            observations.append(decode(raw))
        except UNREADABLE as problem:
            request.refuse(0, 1, explained(problem))
    payload = _Payload(sent.version, _Data(observations), sent.type)
    return webhooks.delivery(_tables([(0, 1, payload)], request), request)


def _tables(payloads: Iterable[tuple[int, int, _Payload]], export: Export) -> Tables:
    rows = framed(_sightings(payloads, export), _COLUMNS | dict.fromkeys(_AXES, pl.Float64))
    rows = rows.with_columns(
        *(pl.when(pl.col(axis).is_finite()).then(axis) for axis in _AXES),
        time=from_iso(pl.col("time")),
    )
    rows = export.timed(rows, "time")
    both, is_fix = (*ORIGIN, "visitor", "time", "address"), pl.col("place").is_null()
    return {
        "positions": rows.filter(is_fix).select(*both, *_AXES, "floor"),
        "presence": rows.filter(~is_fix).select(*both, "place"),
    }


def _sightings(
    payloads: Iterable[tuple[int, int, _Payload]], export: Export
) -> Iterator[tuple[Any, ...]]:
    for file, row, payload in payloads:
        if str(payload.version).partition(".")[0] != "3":
            raise InputError(f"{export.where(file, row)}: it is not of version 3. {_REMEDY}.")
        if payload.type.lower() != "wifi":  # tags and earphones would count their owners twice
            export.not_used["Bluetooth device"] += len(payload.data.observations)
            continue
        for seen in payload.data.observations:
            who, latest = (file, row, seen.client_mac, seen.ipv4), seen.latest_record
            fixes = [fix for location in seen.locations or () if (fix := _fix(location))]
            for fix in fixes:
                yield who + fix
            if unplaced := len(seen.locations or ()) - len(fixes):
                export.not_used["no coordinates"] += unplaced
            if not fixes and latest and latest.nearest_ap_mac:
                yield (*who, latest.time, latest.nearest_ap_mac, None, None, None, None, None)
            elif not seen.locations:
                export.not_used["no location and no access point"] += 1


def _fix(at: _Location) -> tuple[Any, ...] | None:
    x, y, floor = at.x, at.y, at.floor_plan_name or at.floorplan_name or at.floor_plan_id
    if (plan := at.floor_plan) is not None:
        floor = plan.name or floor or plan.id
        if x is None:
            x, y = plan.x, plan.y
    if {x, y}.isdisjoint(_UNKNOWN) or {at.lat, at.lng}.isdisjoint(_UNKNOWN):
        return at.time, None, floor, x, y, at.lat, at.lng
    return None
