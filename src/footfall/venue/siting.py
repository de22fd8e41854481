"""Putting a job's tables on one map and one clock."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import shapely

from footfall import progress
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.reader import Table
from footfall.kernels import Floats
from footfall.venue.projection import Projection

_METRES, _DEGREES = "x, y in metres", "lat, lon"
_SWAP = "Swap the headers, or name the columns with --column lat=HEADER --column lon=HEADER"
_NEAR_DEGREES = 0.5
_LARGEST_SHOP_DEGREES = 0.5
_FIRST_ROWS = 200
_SAME_MAP_DEGREES = 2.0  # a centre this far off stretches lengths by about 0.02%


def shapes_of(table: Table) -> np.ndarray:
    if "geometry" not in table.rows.columns or table.rows["geometry"].dtype != pl.Binary:
        return np.full(table.rows.height if table.name == "places" else 0, None)
    try:
        return np.asarray(shapely.from_wkb(table.rows["geometry"].to_numpy()))
    except shapely.errors.ShapelyError:
        raise InputError(f"{table.origin}: its geometry is not WKB. Give GeoJSON.") from None


class Site:
    """Where the tables are: which coordinates they share, and the zone those lie in."""

    def __init__(self, tables: Sequence[Table], projection: Projection | None = None) -> None:
        self._tables = tables
        self._centres = [
            (table, Projection.around(*found)) for table in tables if (found := _in_degrees(table))
        ]
        self.projection = projection or self._shared_projection()
        for (first, here), (second, there) in zip(self._centres, self._centres[1:], strict=False):
            if _apart(here.lat, here.lon, there) and not _apart(here.lon, here.lat, there):
                raise InputError(
                    f"{first.origin} and {second.origin} lie far apart, but together if lat and "
                    f"lon are swapped in one of them. {_SWAP}."
                )

    def _shared_projection(self) -> Projection | None:
        systems = {}
        for table in self._tables:
            has = {_DEGREES for each, _ in self._centres if each is table}
            has_x = "x" in table.rows.columns and table.rows["x"].count()
            if has_x or (not has and shapely.is_geometry(shapes_of(table)).any()):
                has.add(_METRES)
            if has and table.name != "presence":  # its coordinates only describe its places
                systems[f"{table.origin} ({table.name})"] = has
        shared = {_METRES, _DEGREES}.intersection(*systems.values())
        if not shared:
            told = ", but ".join(f"{origin} has {min(has)}" for origin, has in systems.items())
            raise InputError(f"{told}. Give all of them the same kind of coordinates.")
        in_metres = systems and _METRES in shared
        return None if in_metres or not self._centres else _steady_centre(*self._centres[0])

    def clock(self, timezone: str | None, logs: Sequence[Table], needs_zone: bool) -> Clock:
        """`needs_zone` is for results in local days and hours, which UTC would make wrong."""
        if logs[0].elapsed:
            return Clock(elapsed=True)
        timed = [table for table in self._tables if not table.elapsed]
        absolute = next((table for table in timed if table.has_instants), None)
        mixed = absolute is not None and any(table.has_wall_times for table in timed)
        typed = next((log.zone for log in logs if log.zone not in (None, "UTC")), None)
        zone = self._zone(timezone or typed, matters=absolute is not None and (needs_zone or mixed))
        if zone is None and absolute is not None:
            if needs_zone or mixed:
                raise InputError(
                    f"{absolute.origin} has absolute times, and nothing says where the venue is. "
                    "Name its time zone, such as --timezone Asia/Seoul."
                )
            zone = "UTC"
        return Clock(zone)

    def _zone(self, given: str | None, matters: bool) -> str | None:
        if not self._centres:
            return given
        import tzfpy

        table, centre = self._centres[0]
        here = tzfpy.get_tz(centre.lon, centre.lat)
        swapped = tzfpy.get_tz(centre.lat, centre.lon) if abs(centre.lon) <= 90 else here
        at = f"{table.origin} lies around latitude {centre.lat:.2f}, longitude {centre.lon:.2f}"
        if given == swapped != here and not given.startswith("Etc/"):
            raise InputError(f"{at}, which is in {given} only if the two are swapped. {_SWAP}.")
        if given is not None:
            return given
        if _is_remote(here) and not _is_remote(swapped):
            doubt = f"{at}, far from any town; swapped, that is in {swapped}. {_SWAP}"
            if matters:
                raise InputError(f"{doubt}. If it is right, name the zone with --timezone.")
            progress.note(f"{doubt}, unless it is right.")
        return here or None

    def in_metres(self, table: Table) -> pl.DataFrame:
        """The table's rows with x and y on the shared map."""
        rows = table.rows
        if self.projection is not None and "lat" in rows.columns:
            x, y = self.projection.to_metres(rows["lat"].to_numpy(), rows["lon"].to_numpy())
            x, y = (np.where(np.isfinite(axis), axis, np.nan) for axis in (x, y))
            rows = rows.with_columns(x=pl.Series(x).fill_nan(None), y=pl.Series(y).fill_nan(None))
        return rows

    def shapes_in_metres(self, table: Table) -> np.ndarray:
        projection = self.projection
        if projection is None:
            return shapes_of(table)
        return np.asarray(
            shapely.transform(
                shapes_of(table), lambda lon, lat: projection.to_metres(lat, lon), interleaved=False
            )
        )


def _steady_centre(table: Table, middle: Projection) -> Projection:
    """A log's earliest rows stay the same as days are added, and so then does the grid of spots."""
    if {"time", "lat"} <= set(table.rows.columns):
        rows = table.rows.lazy().select("time", "lat", "lon").drop_nulls()
        rows = rows.filter(pl.col("time") <= pl.col("time").bottom_k(_FIRST_ROWS).max())
        if (first := rows.collect()).height:
            centre = Projection.around(first["lat"].to_numpy(), first["lon"].to_numpy())
            if not _apart(centre.lat, centre.lon, middle, _SAME_MAP_DEGREES):
                return centre.rounded()
    return middle.rounded()


def _is_remote(zone: str) -> bool:
    return not zone or zone.startswith(("Antarctica/", "Etc/"))


def _apart(lat: float, lon: float, centre: Projection, degrees: float = _NEAR_DEGREES) -> bool:
    return max(abs(lat - centre.lat), abs(lon - centre.lon)) > degrees


def _in_degrees(table: Table) -> tuple[Floats, Floats] | None:
    """Latitudes and longitudes, if the table has them. A plan may be drawn in metres instead."""
    known = table.rows.select("lat", "lon").drop_nulls() if "lat" in table.rows.columns else None
    if known is not None and known.height:
        return known["lat"].to_numpy(), known["lon"].to_numpy()
    shapes = shapes_of(table)
    lon, lat = shapely.get_coordinates(shapes).T
    if len(lat) == 0:
        return None
    areas = shapely.area(shapes)
    sizes = np.sqrt(areas[areas > 0])
    tiny = np.median(sizes) < _LARGEST_SHOP_DEGREES if len(sizes) else None
    if (np.abs(lat) <= 90).all() and (np.abs(lon) <= 180).all():
        return None if tiny is not None and not tiny else (lat, lon)
    if tiny:
        raise InputError(
            f"{table.origin} reaches latitude {np.abs(lat).max():.1f} and longitude "
            f"{np.abs(lon).max():.1f}, which is out of range or swapped. "
            "GeoJSON puts the longitude first: export it again in that order."
        )
    return None
