"""What requests hold. These types check a request, and describe it in the OpenAPI schema."""

from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from footfall.server import limits
from footfall.server.refusal import Refusal
from footfall.tables import DAY, MAX_ROW_DAYS, SECOND

_Body = TypeVar("_Body")

Id = Annotated[str, Meta(min_length=1, max_length=limits.ID_LENGTH)] | int
Text = Annotated[str, Meta(max_length=limits.TEXT_LENGTH)]
Time = Annotated[
    Annotated[str, Meta(max_length=64)] | int | float,
    Meta(description="ISO 8601, or as in a log.", examples=["2026-03-31T14:05:00+02:00"]),
]
Metres = Annotated[float, Meta(ge=-1e8, le=1e8)]
Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]
Number = Annotated[float, Meta(ge=-1e18, le=1e18)]
Top = Annotated[int, Meta(ge=1, le=limits.MOST_ITEMS)]
Context = Annotated[
    dict[Annotated[str, Meta(max_length=limits.ID_LENGTH)], Text | bool | int | float | None],
    Meta(max_length=limits.CONTEXT_COLUMNS),
]


class Row(Struct, tag_field="type", kw_only=True, gc=False):
    visitor: Id
    time: Time
    id: Id | None = None


class Presence(Row, tag="presence"):
    """A visitor at a place or a sensor."""

    place: Id
    end: Time | None = None
    dwell: Annotated[float, Meta(ge=0, le=MAX_ROW_DAYS * DAY // SECOND)] | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None


class Position(Row, tag="position"):
    """A fix, in the kind of coordinates that the venue has."""

    x: Metres | None = None
    y: Metres | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None
    floor: Id | float | None = None
    z: Metres | None = None


class Search(Row, tag="search"):
    query: Text | int


class Interaction(Row, tag="interaction"):
    """A click, rating or purchase. Any other column is context too."""

    item: Id
    rating: Annotated[float, Meta(ge=-1e9, le=1e9)] | None = None
    order: Number | None = None
    context: Context | None = None


AnyRow = Presence | Position | Search | Interaction
Batch = Annotated[list[AnyRow], Meta(max_length=limits.BATCH_ROWS)]


class RankRequest(Struct, forbid_unknown_fields=True, gc=False):
    visitor: Id | None = None
    context: Context | None = None
    time: Time | None = None
    top: Top | None = None
    explain: bool = False


class Asked(Struct):
    """The query string of a ranked answer."""

    top: Top = 10


class AskedNext(Asked):
    explain: bool = False
    only_new: bool = False
    category: Text | None = None
    radius: Annotated[float, Meta(ge=0, le=1e8)] | None = None


def decoded(body: bytes, decoder: "msgspec.json.Decoder[_Body]") -> _Body:
    try:
        return decoder.decode(body)
    except RecursionError:
        raise Refusal(400, "The body is nested too deeply. Values are text or numbers.") from None
    except (msgspec.DecodeError, UnicodeError) as problem:
        raise Refusal(400, f"The body is not valid: {plainly(problem)}.") from None


def plainly(problem: Any) -> str:
    """
    >>> plainly("Expected `str`, got `array` - at `$.place`")
    'Expected `str`, got `array`, at `place`'
    """
    return str(problem)[:300].replace(" - at `$", ", at `").replace("at `.", "at `")
