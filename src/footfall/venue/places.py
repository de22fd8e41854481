"""From the places table to a venue: kinds, tenants, nesting, floors and the outline."""

import numpy as np
import polars as pl
import shapely

from footfall.errors import InputError
from footfall.io.reader import Table
from footfall.venue.sensitive import is_sensitive
from footfall.venue.siting import Site
from footfall.venue.venue import Venue, complete, on_floor, only
from footfall.wording import quoted

_KINDS = {
    "entrance": "entrance entrances entry exit door gate",
    "outside": "outside outdoor outdoors exterior external out street pavement sidewalk",
    "corridor": "corridor walkway hallway passage escalator stairs lift elevator",
    "boundary": "boundary outline footprint",
}
_KIND_OF = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_FLOOR_NAME = (
    r"(?i)^(\d{1,3} ?f|[bfl] ?\d{1,3}|(floor|level)[ _-]?-?\d{1,3}|(ground|basement)([ _-]floor)?)$"
)
_NESTED_SHARE = 0.95


def venue_from_places(table: Table, site: Site) -> Venue:
    shapes = site.shapes_in_metres(table)
    places = complete(site.in_metres(table)).with_columns(
        kind=_plain("kind").replace_strict(_KIND_OF, default="place"),
        # "Cafe" and "cafe." are one category, spelled as most rows spell it.
        category=pl.col("category").mode().min().over(_plain("category")),
    )
    places = _with_points(places, shapes)
    shapes = only(shapes, shapely.area(shapes) > 0)
    is_outline = (places["kind"] == "boundary").to_numpy() & shapely.is_geometry(shapes)
    outlines = tuple(zip(places["floor"].filter(is_outline), shapes[is_outline], strict=True))
    places = places.filter(~is_outline).with_columns(pl.col("kind").replace("boundary", "place"))
    places, shapes = _one_row_a_place(places, shapes[~is_outline], table.origin)
    venue = Venue(places, shapes, outlines, projection=site.projection)
    venue, _ = venue.including(places.select(place=pl.col("parent").drop_nulls().unique().sort()))
    parent = venue.places["place"].gather(venue.codes(venue.places["parent"]))
    places = venue.places.with_columns(parent=parent.fill_null(_drawn_parents(venue)))
    places = _inherited(_beyond_the_outline(places, venue))
    places = places.with_columns(sensitive=is_sensitive(pl.Series(venue.drawn)))
    places = _passed_down(
        places, "sensitive", pl.col("sensitive") | pl.col("above").fill_null(False)
    )
    return Venue(places, venue.shapes, outlines, projection=site.projection)


def _plain(column: str) -> pl.Expr:
    return pl.col(column).str.normalize("NFKC").str.to_lowercase().str.strip_chars(" .")


def _with_points(places: pl.DataFrame, shapes: np.ndarray) -> pl.DataFrame:
    points = only(shapely.point_on_surface(shapes), ~shapely.is_empty(shapes))
    return places.with_columns(
        x=pl.Series(shapely.get_x(points)).fill_nan(None).fill_null(places["x"]),
        y=pl.Series(shapely.get_y(points)).fill_nan(None).fill_null(places["y"]),
    )


def _one_row_a_place(
    places: pl.DataFrame, shapes: np.ndarray, origin: str
) -> tuple[pl.DataFrame, np.ndarray]:
    """An id may come again for a later tenant, or for another polygon of the same place."""
    if (backwards := places.filter(pl.col("open_until") < pl.col("open_from"))).height:
        raise InputError(
            f"{origin}: place {quoted(backwards['place'][0])} has an open_until before its "
            "open_from. Mend the dates."
        )
    if places["place"].is_unique().all():
        return places, shapes
    described = ["place", "name", "category", "kind", "floor", "parent", "open_from", "open_until"]
    alike = places.with_row_index().group_by(described, maintain_order=True).agg("index")
    alike = alike.sort("open_from", maintain_order=True)
    rows = alike["index"].to_list()
    merged = [shapely.union_all(shapes[each]) if shapes[each[0]] else None for each in rows]
    places = places[alike["index"].list.first()]
    is_later = ~pl.col("place").is_first_distinct()
    follows = pl.col("open_from") > pl.col("open_until").shift().over("place")
    if (clashes := places.filter(is_later & ~follows.fill_null(False))).height:
        raise InputError(
            f"{origin}: place {quoted(clashes['place'][0])} comes twice, described differently. "
            "Give each place its own id, or tenants' dates that do not overlap."
        )
    places = places.with_columns(
        unit=pl.when(is_later).then("place"),
        place=pl.when(is_later).then(pl.format("{}@{}", "place", "open_from")).otherwise("place"),
    )
    return places, np.array(merged, object)


def _drawn_parents(venue: Venue) -> pl.Series:
    """The smallest larger polygon that each place lies in: a department's is its store."""
    shapes, areas = venue.shapes, shapely.area(venue.shapes)
    floors, (first, last) = venue.places["floor"].to_list(), venue.tenancies
    zones = only(shapes, venue.is_kind("place"))
    inner, outer = shapely.STRtree(zones).query(shapes, predicate="intersects")
    larger = areas[inner] < _NESTED_SHARE * areas[outer]
    larger &= (first[outer] <= first[inner]) & (last[inner] <= last[outer])
    inner, outer = inner[larger], outer[larger]
    shared = shapely.area(shapely.intersection(shapes[inner], shapes[outer]))
    parents: list[int | None] = [None] * len(venue)
    for pair in np.argsort(-areas[outer]):
        child, zone = int(inner[pair]), int(outer[pair])
        same_floor = floors[zone] is None or (
            floors[child] and on_floor(floors[zone], floors[child])
        )
        if same_floor and shared[pair] >= _NESTED_SHARE * areas[child]:
            parents[child] = zone
    return venue.places["place"].gather(pl.Series(parents, dtype=pl.UInt32))


def _beyond_the_outline(places: pl.DataFrame, venue: Venue) -> pl.DataFrame:
    """The shop across the street is on the plan, but not in the venue."""
    if not venue.outlines:
        return places
    x, y = places["x"].to_numpy(), places["y"].to_numpy()
    beyond = np.isfinite(x) & ~shapely.intersects_xy(venue.outline(None), x, y)
    outside = pl.lit(pl.Series(beyond)) & (pl.col("kind") != "entrance")
    return places.with_columns(kind=pl.when(outside).then(pl.lit("outside")).otherwise("kind"))


def _inherited(places: pl.DataFrame) -> pl.DataFrame:
    """A zone's floor, category and being outside hold for the places in it."""
    if places["floor"].count() == 0:
        is_floor = pl.col("place").str.contains(_FLOOR_NAME)
        is_zone = pl.col("place").is_in(places["parent"].implode())
        places = places.with_columns(
            floor=pl.when(is_floor & is_zone).then(pl.col("place").str.to_uppercase())
        )
    for column in ("floor", "category"):
        places = _passed_down(places, column, pl.coalesce(column, "above"))
    outside = pl.when(pl.col("above") == "outside").then("above").otherwise("kind")
    return _passed_down(places, "kind", outside)


def _passed_down(places: pl.DataFrame, column: str, rule: pl.Expr) -> pl.DataFrame:
    """Apply a rule over a place's value and the one `above` it, from the top zones down."""
    tree = Venue(places).tree
    parent = pl.Series(tree.parent).set(pl.Series(tree.parent < 0), None)
    for _ in range(tree.depth.max(initial=0)):
        above = places[column].gather(parent)
        places = places.with_columns(above=above).with_columns(rule.alias(column)).drop("above")
    return places
