"""Putting a made-up visitor to every model, so that no request waits for a kernel to compile.

A model that cannot answer fails here, before its analysis is put in service.
"""

from footfall.server import suggestions
from footfall.server.bodies import Asked, AskedNext
from footfall.server.served import Served
from footfall.server.sightings import sightings_of
from footfall.server.visitors import Visitor
from footfall.store import events
from footfall.store.events import Event
from footfall.tables import MINUTE


def warm(served: Served) -> None:
    visitor = Visitor((0,), has_past=False, analysed_through=0)
    visitor.events[0] = rows = _made_up(served)
    trail = None
    if served.next is not None:
        served.next.match(served.past.commonest_queries)
        trail = suggestions.trail_of(served, visitor)
        suggestions.next_places(served, visitor, trail, AskedNext(explain=True))
    if served.recommender is not None:
        served.recommender.warm()
        stays = trail if suggestions.needs_trail(served) else None
        suggestions.recommendations(served, visitor, stays, Asked())
    if served.intent is not None:
        suggestions.intent(served, visitor)
    frame = events.as_frame(list(map(events.encode, rows)))
    sightings_of(frame, served.venue, served.calendar, served.rules)


def _made_up(served: Served) -> list[Event]:
    """Out of order, so that the kernels that sort run too."""
    rows, projection = (
        [Event("search", "trial", served.until, query="shoes")],
        served.venue.projection,
    )
    places = served.venue.places.filter(kind="place").head(3).select("place", "x", "y").rows()
    for number, (place, x, y) in enumerate(places):
        start = served.until - 5 * number * MINUTE
        rows.append(Event("presence", "trial", start, start + 4 * MINUTE, place))
        for minute in range(4 * ("positions" in served.manifest["rows"])):
            rows.append(fix := Event("position", "trial", start + minute * MINUTE))
            if projection is None:
                fix.x, fix.y = x or 0.0, y or 0.0
            else:
                fix.lat, fix.lon = projection.lat, projection.lon
    return rows
