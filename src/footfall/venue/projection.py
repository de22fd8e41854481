"""Latitude and longitude as metres, anywhere on earth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from footfall.kernels import Floats

# Within this distance of the centre the map stretches a length by under 0.01%.
_FLAT_METRES = 150_000
_SAMPLE = 10_000


@dataclass(frozen=True)
class Projection:
    """An equal-area map centred on the data, so poles and the date line are nothing special."""

    lat: float
    lon: float

    @classmethod
    def around(cls, lat: Floats, lon: Floats) -> "Projection":
        """Centre on the median direction, which a few wild fixes do not move."""
        every = max(1, len(lat) // _SAMPLE)
        north, east = np.radians(lat[::every]), np.radians(lon[::every])
        directions = [np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]
        x, y, z = np.median(directions, axis=1)
        centre = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)]).round(5)
        return cls(*centre.tolist())

    def rounded(self) -> "Projection":
        """So that a few more rows do not move the map, and with it the grid of spots."""
        return Projection(round(self.lat, 1), round(self.lon, 1))

    @cached_property
    def _map(self) -> Any:
        import pyproj  # slow to import, and logs in metres never need it

        return pyproj.Proj(proj="laea", lat_0=self.lat, lon_0=self.lon, ellps="WGS84")

    def to_metres(self, lat: Floats, lon: Floats) -> tuple[Floats, Floats]:
        x, y = self._map(lon, lat)
        return np.asarray(x, float), np.asarray(y, float)

    def to_degrees(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        lon, lat = self._map(x, y, inverse=True)
        return np.asarray(lat, float), np.asarray(lon, float)

    def to_space(self, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats, Floats]:
        """Points between which short distances are true, however wide the map."""
        if len(x) == 0 or max(np.abs(x).max(), np.abs(y).max()) <= _FLAT_METRES:
            return x, y, z
        import pyproj

        east_north_up = pyproj.Transformer.from_pipeline(
            "+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric "
            f"+ellps=WGS84 +lat_0={self.lat} +lon_0={self.lon}"
        )
        lat, lon = self.to_degrees(x, y)
        east, north, up = east_north_up.transform(lon, lat, np.array(z))
        return east, north, up
