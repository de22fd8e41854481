"""From metres to the page."""

import math
from typing import Any

import numpy as np
import shapely

from footfall.report.blocks import Label

WIDTH = 1000.0
_TALLEST = 760.0
_MARGIN = 24.0
_MOST_POINTS = 2_000  # in one shape


class Canvas:
    """Fits bounds (west, south, east, north) into the page's width, with north up."""

    def __init__(self, bounds: Any) -> None:
        west, south, east, north = bounds
        across, up = max(east - west, 1.0), max(north - south, 1.0)
        self.zoom = min((WIDTH - 2 * _MARGIN) / across, _TALLEST / up)
        self.height = round(up * self.zoom + 3 * _MARGIN)
        self._left = west - (WIDTH / self.zoom - (east - west)) / 2
        self._top = north + _MARGIN / self.zoom
        self._taken: list[tuple[float, float, float, float]] = []

    def at(self, x: Any, y: Any) -> tuple[Any, Any]:
        return np.round((x - self._left) * self.zoom, 1), np.round((self._top - y) * self.zoom, 1)

    def polygon(self, shape: Any) -> str:
        tolerance = 0.4 / self.zoom
        while shapely.get_num_coordinates(shape := shape.simplify(tolerance, False)) > _MOST_POINTS:
            tolerance *= 2
        rings = shapely.get_rings(shapely.get_parts(shape))
        corners = (
            zip(*self.at(*shapely.get_coordinates(ring)[:-1].T), strict=True) for ring in rings
        )
        return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in ring) + "Z" for ring in corners)

    def square(self, x: float, y: float, side: float) -> str:
        left, top = self.at(x - side / 2, y + side / 2)
        side = round(max(side * self.zoom, 2), 1)
        return f"M{left:g},{top:g}h{side:g}v{side:g}h-{side:g}Z"

    def circle(self, x: float, y: float, radius: float) -> str:
        across, down = self.at(x, y)
        half = f"a{radius:.1f},{radius:.1f} 0 1 0"
        return (
            f"M{across - radius:.1f},{down:g}{half} {2 * radius:.1f},0{half} -{2 * radius:.1f},0Z"
        )

    def label(self, x: float, y: float, text: str, size: float) -> Label | None:
        """A label centred on a point, unless it would cover an earlier one."""
        across, down = self.at(x, y)
        half = 0.29 * size * sum(2 if ord(letter) > 0x2E80 else 1 for letter in text)
        across = min(max(across, half), WIDTH - half)
        box = (across - half, down - 0.6 * size, across + half, down + 0.6 * size)
        if any(
            box[0] < e and w < box[2] and box[1] < s and n < box[3] for w, n, e, s in self._taken
        ):
            return None
        self._taken.append(box)
        return Label(round(across, 1), down, text, size)

    @property
    def scale(self) -> tuple[float, str]:
        metres = 10.0 ** math.floor(math.log10(200 / self.zoom))
        metres *= next(step for step in (5, 2, 1) if step * metres * self.zoom <= 200.001)
        text = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
        return round(metres * self.zoom, 1), text
