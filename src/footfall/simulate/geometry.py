"""The crescent. The mall is laid out straight, as (along, across) its walk, and then bent."""

import numpy as np

from footfall.kernels import Floats

STREET_WALL = -24.0  # metres across; the street lies inside the bend
PAVEMENT = -32.0  # its centre line
ESCALATORS = (48.0, 110.0, 184.0)  # metres along
ESCALATOR_RUN = 10.0
_RADIUS = 190.0
_MIDDLE = 110.0


def to_metres(along: Floats, across: Floats) -> tuple[Floats, Floats]:
    """Bend plan coordinates into the venue's x and y."""
    angle, radius = (along - _MIDDLE) / _RADIUS, _RADIUS + across
    return radius * np.sin(angle) + 180, radius * np.cos(angle) - 100


def distance(along: Floats, across: Floats, to_along: Floats, to_across: Floats) -> Floats:
    """The length of a line that is straight on the plan, once it is bent."""
    stretch = 1 + (across + to_across) / (2 * _RADIUS)
    return np.sqrt(((to_along - along) * stretch) ** 2 + (to_across - across) ** 2)


def half_width(along: float) -> float:
    """Half the width of the walk, which opens into an atrium and a court at each end."""
    courts = ((0.0, 4.0), (_MIDDLE, 9.0), (2 * _MIDDLE, 4.0))
    return 5 + sum(extra * float(np.exp(-(((along - at) / 20) ** 2))) for at, extra in courts)
