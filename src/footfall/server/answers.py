"""What answers hold. These types also describe them in the OpenAPI schema."""

from typing import Annotated, Any

from msgspec import Meta, Struct

Time = Annotated[str | float, Meta(description="ISO 8601; seconds, if the log had no dates.")]
Visitors = Annotated[int | None, Meta(description="Null stands for fewer than five.")]


class Failure(Struct, omit_defaults=True):
    error: str
    index: Annotated[int | None, Meta(description="Of a batch's bad row, from 0.")] = None


class Accepted(Struct, omit_defaults=True):
    accepted: int
    repeated: Annotated[int, Meta(description="Of those, rows whose id was stored before.")]
    ignored: Annotated[list[str], Meta(description="Columns that were not stored.")]
    left_out: Annotated[int, Meta(description="Rows of erased or opted-out visitors.")] = 0


class Delivered(Struct):
    accepted: int
    repeated: int
    not_used: Annotated[dict[str, int], Meta(description="Other records, by reason.")]


class Term(Struct):
    feature: str
    value: float
    weight: float


class Item(Struct, omit_defaults=True, gc=False):
    id: str
    score: float
    name: str | None = None
    reason: str | None = None
    rating: float | None = None
    terms: list[Term] | None = None


class Ranked(Struct, omit_defaults=True, gc=False):
    items: list[Item]
    context: str | None = None


class Intent(Struct):
    probability: Annotated[float | None, Meta(description="Null for an unknown visitor.")]
    category: str | None
    reason: str
    shops: list[str]
    start: Time | None
    searched: bool


class Record(Struct):
    visitor: Annotated[str, Meta(description="The hash that the id is stored under.")]
    linked: Annotated[int, Meta(description="Linked logins or devices, whose rows are here too.")]
    events: list[dict[str, Any]]
    history: Annotated[
        dict[str, list[dict[str, Any]]], Meta(description="By the analysis's table.")
    ]


class Erased(Struct, omit_defaults=True):
    ids: Annotated[int, Meta(description="The visitor, and their linked logins or devices.")]
    events: int
    pending: Annotated[
        str | None, Meta(description="Why the analysis folder still holds their rows.")
    ] = None


class Count(Struct):
    name: str
    visitors: int


class PlaceCount(Struct):
    id: str
    name: str
    category: str | None
    floor: str | None
    x: float | None
    y: float | None
    visitors: int


class Arrivals(Struct):
    start: Time
    visitors: Visitors


class Searches(Struct):
    """In the last hour."""

    visitors: Visitors
    categories: list[Count]
    lacking: list[Count]
    queries: list[Count]


class Occupancy(Struct):
    time: Time
    replay: Annotated[bool, Meta(description="The time is the latest events', not the clock's.")]
    analysis: Annotated[str, Meta(description="Changes with the analysis in service.")]
    visitors: Visitors
    places: list[PlaceCount]
    hidden_share: Annotated[float, Meta(description="Of visitors, those at no listed place.")]
    floors: list[Count]
    categories: list[Count]
    arrival_minutes: int
    arrivals: list[Arrivals]
    searches: Searches


class Health(Struct):
    status: str
    analysis: Annotated[str, Meta(description="`current`; or `stale`, if a newer one is broken.")]
