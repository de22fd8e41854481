from collections import defaultdict

import numpy as np
import pytest

from footfall.nextplace.ranker.links import MOST_LINKS, Departures, count_links
from footfall.nextplace.steps import steps_of


def slow_links(steps, visit, origin, back, on):
    taken = defaultdict(list)
    for since in np.flatnonzero(steps.place == origin):
        for step in range(max(0, since - back), min(len(visit), since + on + 1)):
            if step != since and visit[step] == visit[since]:
                seconds = abs(steps.time[step] - steps.time[since]) / 1e6
                taken[steps.place[step]].append((steps.visitor[step], np.log1p(seconds)))
    total = sum(map(len, taken.values())) + 1
    links = [
        (to, len(each) / total, len(dict(each)), np.exp(np.mean([log for _, log in each])))
        for to, each in taken.items()
    ]
    return sorted(links, key=lambda link: (-link[2], -link[1], link[0]))


@pytest.mark.parametrize(("back", "on"), [(0, 1), (3, 3)])
def test_the_strongest_links_match_a_slow_count(back, on):
    random, rows, places = np.random.default_rng(0), 6_000, 2_500
    place = random.integers(0, places, rows) * (random.random(rows) < 0.7)
    visit, time = np.sort(random.integers(0, 600, rows)), random.integers(1, 1e9, rows).cumsum()
    steps = steps_of(visit // 20, visit, place, time, time, time, checkins=False)
    links = count_links(steps, Departures.of(place, np.arange(rows), places), places, back, on)
    expected = [slow_links(steps, visit, origin, back, on) for origin in range(places)]
    assert len(expected[0]) > MOST_LINKS
    assert np.diff(links.edges).tolist() == [min(len(each), MOST_LINKS) for each in expected]
    kept = [link for each in expected for link in each[:MOST_LINKS]]
    np.testing.assert_allclose(np.column_stack(links[1:]), kept, rtol=1e-6)
