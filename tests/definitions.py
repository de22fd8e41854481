"""A slow reading of the definitions of a group: every subset, and every moment that matters."""

import math
from itertools import combinations, pairwise


def where(fixes, time, max_gap):
    """x, y and floor at a time that is no fix's, or None if the visitor is untraceable."""
    for (t0, x0, y0, floor), (t1, x1, y1, next_floor) in pairwise(fixes):
        if t0 < time < t1 and t1 - t0 <= max_gap and floor == next_floor:
            along = (time - t0) / (t1 - t0)
            return x0 + along * (x1 - x0), y0 + along * (y1 - y0), floor
    return None


def _apart(a, b, distance):
    return a[2] != b[2] or math.dist(a[:2], b[:2]) > distance + 1e-9


def _crossings(a, b, start, end, distance, max_gap):
    """When two visitors' distance passes the limit, by search and not by formula."""

    def gap(time):
        here, there = where(a, time, max_gap), where(b, time, max_gap)
        return math.dist(here[:2], there[:2]) if here and there else math.inf

    low, high = start, end = start + 1e-12, end - 1e-12
    if gap((start + end) / 2) == math.inf:
        return
    for _ in range(60):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (low, right) if gap(left) < gap(right) else (left, high)
    for inside, outside in ((low, start), (low, end)):
        if gap(inside) < distance - 1e-9 and gap(outside) > distance + 1e-9:
            for _ in range(50):
                middle = (inside + outside) / 2
                inside, outside = (middle, outside) if gap(middle) <= distance else (inside, middle)
            yield inside


def trajectory_moments(tracks, distance, max_gap):
    """Spans within which nothing changes: start, end, and where everyone is."""
    times = sorted({fix[0] for fixes in tracks.values() for fix in fixes})
    cuts = set(times)
    for start, end in pairwise(times):
        for a, b in combinations(tracks.values(), 2):
            cuts.update(_crossings(a, b, start, end, distance, max_gap))
    spans = [(start, end) for start, end in pairwise(sorted(cuts)) if end - start > 1e-8]
    # Off centre, so as not to land on a moment at which two only touch the limit.
    return [
        (
            start,
            end,
            {
                who: where(fixes, start + 0.4142 * (end - start), max_gap)
                for who, fixes in tracks.items()
            },
        )
        for start, end in spans
    ]


def tick_moments(tracks, tick):
    times = [fix[0] for fixes in tracks.values() for fix in fixes]
    at = {who: {fix[0]: fix[1:] for fix in fixes} for who, fixes in tracks.items()}
    ticks = range(min(times), max(times) + 1, tick)
    return [(t, t + tick, {who: at[who].get(t) for who in tracks}) for t in ticks]


def valid_groups(moments, distance, min_duration, min_weight, span=None):
    """Each valid group's weight and close intervals. With no span, weights are proportional."""
    found = {}
    visitors = sorted(moments[0][2]) if moments else []
    for group in (g for size in range(2, len(visitors) + 1) for g in combinations(visitors, size)):
        close, far = [], 0
        for start, end, places in moments:
            traced = [places[who] for who in group if places[who]]
            if any(_apart(a, b, distance) for a, b in combinations(traced, 2)):
                far += end - start
            elif len(traced) == len(group):
                touches = close and start - close[-1][1] < 1e-7
                close.append((close.pop()[0] if touches else start, end))
        close = [(start, end) for start, end in close if end - start >= min_duration - 1e-8]
        total = sum(end - start for start, end in close)
        if total and total / (span or total + far) >= min_weight - 1e-9:
            found[group] = total / (span or total + far), close
    return found


def kept(weights, keep):
    def rules_out(group, other):
        same = keep == "maximal" or abs(weights[group] - weights[other]) < 1e-9
        return keep != "all" and set(group) < set(other) and same

    return {g: w for g, w in weights.items() if not any(rules_out(g, other) for other in weights)}
