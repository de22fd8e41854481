"""Thresholds that were left out, chosen from the log's sampling, noise and density."""

import math

import numpy as np

from footfall import progress
from footfall.groups.motion import Motion
from footfall.groups.pairs import Limits
from footfall.groups.pieces import Pieces, point_at
from footfall.kernels import Floats, Ints, kernel
from footfall.options import GroupOptions
from footfall.tables import SECOND
from footfall.tracks.tracks import measure_sampling
from footfall.wording import duration, percent

_SIDE_BY_SIDE = 1.5  # metres
_LONGEST_NEEDED = 300.0  # seconds
_INSTANTS = 40
_ASKED = 50  # visitors at each instant


def choose_limits(motion: Motion, options: GroupOptions) -> Limits:
    by_span = motion.tick or options.gaps == "pessimistic"
    span = max(1, motion.span[1] - motion.span[0]) if by_span else 0
    distance, seconds, weight = options.max_distance, options.min_duration, options.min_weight
    if distance is None:
        distance = _distance(motion)
    if seconds is None:
        seconds = _duration(motion)
    if weight is None:
        weight = _weight(motion.pieces, span)
    return Limits(distance, in_whole_ticks(seconds * SECOND, motion.tick), weight, span)


def in_whole_ticks(length: float, tick: int) -> float:
    return max(1, math.ceil(round(length) / tick)) * tick if tick else round(length)


def _tell(name: str, value: str, why: str) -> None:
    progress.note(f"--{name} {value}: {why}.")


def _two_digits(value: float) -> float:
    return float(f"{value:.2g}")


def _distance(motion: Motion) -> float:
    if motion.tracks is None:
        return 0.0
    sampling, spacing = measure_sampling(motion.tracks), _spacing(motion.pieces)
    metres = _SIDE_BY_SIDE + 3 * sampling.noise
    why = f"{_SIDE_BY_SIDE} m side by side, and three times the noise of {sampling.noise:.2g} m"
    roomy = min(spacing / 3, sampling.extent / 500)
    if roomy > metres and math.isfinite(spacing):
        metres, why = (
            roomy,
            f"the area is wide, and the second nearest visitor is usually {spacing:,.0f} m away",
        )
    elif spacing < metres:
        metres = max(spacing, 2 / 3 * metres)
        why = f"less than usual, since in this crowd two others are usually within {spacing:.2g} m"
    _tell("max-distance", f"{_two_digits(metres):g}", why)
    return _two_digits(metres)


def _traced(pieces: Pieces) -> Ints:
    """The traced time of each track that has any."""
    lengths = pieces.end - pieces.start
    traced = np.add.reduceat(lengths, pieces.edges[:-1]) if len(lengths) else lengths
    return traced[traced > 0] if traced.any() else np.zeros(1, int)


def _duration(motion: Motion) -> float:
    lengths = (motion.pieces.end - motion.pieces.start)[:: 1 + len(motion.pieces.end) // 200_000]
    step = float(np.median(lengths[lengths > 0])) / SECOND if lengths.any() else 0.0
    if motion.tracks is None:
        seconds, why = step / 2, "half the usual length of a stay"
    else:
        usual = float(np.median(_traced(motion.pieces))) / SECOND
        seconds = max(min(3 * step, usual / 2), min(usual / 4, _LONGEST_NEEDED))
        why = f"fixes come every {duration(step)}, and a track lasts about {duration(usual)}"
    _tell("min-duration", f"{_two_digits(seconds):g}s", why)
    return _two_digits(seconds)


def _weight(pieces: Pieces, span: int) -> float:
    if not span:
        _tell("min-weight", "0.5", "more often close than far")
        return 0.5
    share = max(float(np.median(_traced(pieces))) / span, 1e-9)
    why = f"half of the {percent(share)} of the log's span for which a visitor is usually seen"
    _tell("min-weight", f"{_two_digits(share / 2):g}", why)
    return _two_digits(share / 2)


def _spacing(pieces: Pieces) -> float:
    """The usual distance to the second nearest visitor: the nearest may be a companion."""
    distances = [np.inf]
    for time in pieces.start[:: 1 + len(pieces.start) // _INSTANTS]:
        points = _everyone_at(pieces, time)
        for point in points[:: 1 + len(points) // _ASKED]:
            others = points[points[:, 3] == point[3]]
            if len(others) > 2:
                distances.append(np.partition(np.linalg.norm(others - point, axis=1), 2)[2])
    return float(np.quantile(distances, 0.5, method="lower"))


@kernel
def _everyone_at(pieces: Pieces, time: int) -> Floats:
    points, count = np.empty((len(pieces.edges), 4)), 0
    for track in range(len(pieces.edges) - 1):
        first, stop = pieces.edges[track], pieces.edges[track + 1]
        if pieces.start[first] <= time < pieces.end[stop - 1]:
            piece = first + np.searchsorted(pieces.start[first:stop], time + 1) - 1
            if time < pieces.end[piece]:
                points[count, 0], points[count, 1], points[count, 2] = point_at(pieces, piece, time)
                points[count, 3], count = pieces.area[piece], count + 1
    return points[:count]
