"""From metres to the page."""

import math
from typing import Any

import numpy as np
import shapely

from footfall.report.blocks import Label, Map

WIDTH = 1000.0
MOST_SHAPES = 6_000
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
        shape = shape.simplify(tolerance, preserve_topology=False)
        while shapely.get_num_coordinates(shape) > _MOST_POINTS:
            tolerance *= 2
            shape = shape.simplify(tolerance, preserve_topology=False)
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

    def add_label(self, plan: Map, x: float, y: float, text: str) -> None:
        """Centre a label on a point, unless it would cover an earlier one."""
        text = text if len(text) <= 24 else text[:23] + "…"
        across, down = self.at(x, y)
        half = 4 + 3.8 * sum(2 if ord(letter) > 0x2E80 else 1 for letter in text)
        across = min(max(across, half), WIDTH - half)
        left, top, right, bottom = across - half, down - 8, across + half, down + 8
        if not any(left < e and w < right and top < s and n < bottom for w, n, e, s in self._taken):
            self._taken.append((left, top, right, bottom))
            plan.labels.append(Label(round(across, 1), down, text))

    def blank_map(self, title: str, most: int, note: str) -> Map:
        metres = 10.0 ** math.floor(math.log10(200 / self.zoom))
        metres *= next(step for step in (5, 2, 1) if step * metres * self.zoom <= 200.001)
        text = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
        scale = round(metres * self.zoom, 1), text
        return Map(title=title, note=note, wide=True, height=self.height, scale=scale, most=most)
