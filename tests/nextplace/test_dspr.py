import sys
from dataclasses import replace

import jax
import numpy as np
import polars as pl
import pytest
from helpers import dated
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_matrix
from scipy.special import expit

from footfall import InputError, NextPlace
from footfall.kernels import frozen
from footfall.learning.factorisation import PENALTY, Factorisation, confidence
from footfall.nextplace.dspr import training
from footfall.nextplace.dspr.examples import Examples
from footfall.nextplace.dspr.inputs import Encoder
from footfall.nextplace.dspr.network import log_odds
from footfall.nextplace.dspr.packing import WINDOW, pack
from footfall.nextplace.dspr.shortlist import shortlists
from footfall.nextplace.dspr.weights import first_weights
from footfall.nextplace.options import DEMANDS
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import queries_for, rows_of
from footfall.tables import SECOND

PLACES = pl.DataFrame(
    {
        "place": ["station", "cafe", "bar", *(f"home{n}" for n in range(4))],
        "category": ["Station", "Cafe", "Bar", *["Flats"] * 4],
        "x": 100.0 * np.arange(7),
        "y": 0.0,
    }
)


def commuters(people, days):
    """From the station to a café at noon or a bar at seven, and then to their own home."""
    random = np.random.default_rng(0)
    for person in range(people):
        for day in range(0, 2 * days, 2):
            out = (12, "cafe") if random.random() < 0.7 else (19, "bar")
            for hour, place in (8, "station"), out, (22, f"home{person % 4}"):
                yield f"v{person}", day, hour, 0, place


LOG = dated(*commuters(24, 20)).drop("dwell")


def lesson_of(log, places):
    activity, clues, options = read_log(log, {"places": places, "checkins": True})
    setting, steps = Setting.with_steps(activity, clues, options)
    return setting.lesson(steps, options)


@pytest.fixture(scope="module")
def lesson():
    return lesson_of(LOG, PLACES)


@pytest.fixture(scope="module")
def model():
    return NextPlace("dspr").fit(LOG, places=PLACES, checkins=True)


def stranger(*last_day):
    days = [(day, *stay) for day in (0, 2, 4) for stay in ((8, "station"), (12, "cafe"))]
    days += [(day, 22, "home2") for day in (0, 2, 4)] + [(6, *stay) for stay in last_day]
    return dated(*(("new", day, hour, 0, place) for day, hour, place in days)).drop("dwell")


def test_a_new_visitors_own_habit_is_followed(model):
    answer = model.predict(stranger((8, "station"), (19, "bar")), top=1)
    assert answer["place"].item() == "home2"


def test_the_time_is_used_when_known(model):
    log = stranger((8, "station"))
    assert [model.predict(log, at=at)["place"][0] for at in ("12:00", "19:00")] == ["cafe", "bar"]


def test_with_no_time_the_chances_are_true_on_average(model, lesson):
    steps = lesson.steps
    after_station = np.arange(1, len(steps.place), 3)
    guesses = model.fitted[1].guess(lesson.ground, steps, queries_for(steps, after_station, False))
    expected = np.bincount(guesses.place, guesses.chance) / len(after_station)
    found = np.bincount(steps.place[after_station], minlength=len(PLACES)) / len(after_station)
    assert expected == pytest.approx(found, abs=0.08)


def test_each_negative_stands_for_those_that_were_not_drawn():
    count = 200
    lesson = lesson_of(dated(*((f"v{n % 5}", n, 8, 0, f"p{n}") for n in range(count))), None)
    examples = Examples(lesson, ())
    drawn = examples.draw(np.tile(examples.taught, 5), np.random.default_rng(0))
    stood_for = (np.exp(drawn.offset) * drawn.counts)[drawn.counts[..., 0], 1:].sum(-1)
    assert drawn.counts.sum(-1).max() < 30
    assert stood_for.mean() == pytest.approx(count - 1, rel=0.02)


def test_an_answer_depends_on_nothing_but_its_own_past(model, lesson):
    method, steps, random = model.fitted[1], lesson.steps, np.random.default_rng(0)
    queries = queries_for(steps, np.arange(50, 75), time_known=False)
    together = method.guess(lesson.ground, steps, queries)
    for query, (first, stop) in enumerate(zip(queries.first, queries.stop, strict=True)):
        is_past = np.isin(np.arange(len(steps.place)), range(first, stop))
        other = steps._replace(
            place=np.where(is_past, steps.place, random.permutation(steps.place))
        )
        alone = method.guess(lesson.ground, other, rows_of(queries, [query]))
        rows = slice(*together.edges[query : query + 2])
        assert alone.chance == pytest.approx(together.chance[rows], rel=1e-4)


def test_a_case_on_a_shared_strip_is_scored_as_it_is_alone(model, lesson):
    """So neither later steps nor other visitors leak into a case in training."""
    method, ground, steps = model.fitted[1], lesson.ground, lesson.steps
    queries = queries_for(steps, np.arange(45, 77), time_known=False)
    strips = pack(queries.first, queries.stop, 32)
    by_query = shortlists(method._lore, ground, steps, queries)
    listed = rows_of(by_query, strips.query)
    batch = Encoder([method._lore], ground, ()).batch(
        steps, queries, strips, np.array([0]), np.zeros((1, 32), bool), listed
    )
    shared = expit(jax.jit(log_odds)(method._weights, batch))[listed.place >= 0]
    alone = method._chances(ground, steps, queries, by_query)
    assert alone[listed.place[0] >= 0] == pytest.approx(shared, rel=1e-3)


def inputs_of(lesson, without=()):
    """Everything that training gives the network."""
    examples = Examples(lesson, without)
    drawn = examples.draw(np.append(examples.taught, examples.held_out), np.random.default_rng(0))
    return drawn.batch


def are_same(one, other):
    pairs = zip(jax.tree.leaves(one), jax.tree.leaves(other), strict=True)
    return all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)


def test_a_preference_in_training_has_not_seen_its_target(lesson):
    steps = lesson.steps
    cut = int(np.quantile(steps.time, 0.6, method="lower"))
    changed = steps._replace(place=frozen(np.where(steps.time >= cut, 0, steps.place)))
    one, other = inputs_of(lesson), inputs_of(replace(lesson, steps=changed))
    is_early = one.is_timed & (one.now <= cut // SECOND) & (one.high > one.low)
    assert one.taste[is_early].any()
    assert np.array_equal(one.taste[is_early], other.taste[is_early])
    assert not np.array_equal(one.taste, other.taste)


@pytest.mark.parametrize("demand", DEMANDS)
def test_without_a_demand_the_network_is_blind_to_it(demand, lesson):
    steps, ground = lesson.steps, lesson.ground
    changes = {
        "time": {"steps": steps._replace(wall=steps.wall + 5_000 * SECOND)},
        "interval": {"steps": steps._replace(time=steps.time * 2)},
        "distance": {"ground": ground._replace(x=ground.x[::-1] ** 2)},
        "category": {"ground": ground._replace(category=np.roll(ground.category, 1))},
    }
    other = replace(lesson, **changes[demand])
    assert not are_same(inputs_of(lesson), inputs_of(other))
    assert are_same(inputs_of(lesson, [demand]), inputs_of(other, [demand]))


def test_without_preference_there_are_no_factors_or_counts(lesson):
    for without, has_any in ((), True), (["preference"], False):
        batch = inputs_of(lesson, without)
        assert {v.any() for v in (batch.taste, batch.at.factors, batch.own_stays)} == {has_any}


def test_training_stops_early_and_keeps_its_best_pass(lesson, monkeypatch):
    losses, judged = iter([3.0, 1.0, 2.0, 1.5, 0.0]), []
    monkeypatch.setattr(training, "_LEAST_BATCHES", 1)
    monkeypatch.setattr(training, "held_out_loss", lambda w, _: judged.append(w) or next(losses))
    examples = Examples(lesson, ())
    kept = training.train(first_weights(len(PLACES), lesson.categories), examples)
    assert [are_same(kept, weights) for weights in judged] == [False, True, False, False]
    random = np.random.default_rng(0)
    taught, held = (examples.draw(part, random) for part in (examples.taught, examples.held_out))
    times = [d.batch.now[d.batch.is_timed & d.counts.any(-1)] for d in (taught, held)]
    assert times[0].max() < times[1].min()


@given(st.lists(st.integers(1, 250), min_size=1, max_size=5), st.integers(1, 40), st.randoms())
@settings(max_examples=60)
def test_every_query_finds_its_window_on_a_strip(lengths, slots, random):
    first, share = np.repeat(np.cumsum([0, *lengths[:-1]]), lengths), random.choice([0.02, 0.5, 1])
    stop = np.flatnonzero([random.random() < share for _ in first])
    strips = pack(frozen(first[stop]), frozen(stop), slots)
    assert strips.query[strips.query >= 0].tolist() == list(range(len(stop)))
    for strip, slot in zip(*np.nonzero(strips.query >= 0), strict=True):
        row = stop[strips.query[strip, slot]]
        low, high = strips.low[strip, slot], strips.high[strip, slot]
        assert strips.row[strip, low:high].tolist() == list(range(first[row], row))[-WINDOW:]
        if high > low:
            afresh = np.flatnonzero(strips.begins[strip, :high])[-1]
            assert afresh <= low
            assert strips.row[strip, afresh] == row - (high - afresh) >= first[row]


def test_shortlists_count_the_visitors_earlier_stays(model, lesson):
    steps = lesson.steps
    queries = queries_for(steps, np.arange(130), time_known=False)
    listed = shortlists(model.fitted[1]._lore, lesson.ground, steps, queries)
    for first, stop, *row in zip(queries.first, queries.stop, *listed[1:], strict=True):
        past = steps.place[first:stop].tolist()[::-1]
        expected = [(p, past.count(p), past.index(p) + 1 if p in past else 0) for p in range(7)]
        assert sorted(each for each in zip(*row, strict=True) if each[0] >= 0) == expected


def test_folding_in_solves_the_weighted_least_squares():
    random = np.random.default_rng(0)
    items, counts = random.normal(size=(30, 4)), random.poisson(0.3, (5, 30))
    counts[0] = 0
    for row, found in zip(counts, Factorisation(items).fold_in(csr_matrix(counts)), strict=True):
        weighted = items.T * confidence(row)
        expected = np.linalg.solve(weighted @ items + PENALTY * np.eye(4), weighted @ (row > 0))
        assert found == pytest.approx(expected, abs=1e-4)


def test_factorisation_finds_the_unseen_half_of_a_taste():
    is_own = np.arange(200)[:, None] % 2 == np.arange(20) // 10
    counts = is_own & (np.random.default_rng(0).random(is_own.shape) < 0.5)
    fitted = Factorisation.blank(20, 2).refitted(csr_matrix(counts.astype(float)))
    liking = fitted.items @ fitted.fold_in(csr_matrix([[1.0] * 5 + [0.0] * 15]))[0]
    assert liking[5:10].min() > liking[10:].max() + 0.3


@pytest.mark.parametrize(
    ("file", "name", "damage"),
    [
        ("network", "place", lambda values: values[:3]),
        ("network", "score", lambda values: values * np.nan),
        ("lore", "onward", lambda values: values + 99),
        ("lore", "factors", lambda values: values[:, 1:]),
    ],
)
def test_damaged_files_are_refused(file, name, damage, model, tmp_path):
    model.save(tmp_path / "m")
    assert NextPlace.load(tmp_path / "m").predict(stranger()).equals(model.predict(stranger()))
    with np.load(tmp_path / f"m/{file}.npz") as saved:
        arrays = dict(saved)
    np.savez(tmp_path / f"m/{file}.npz", **arrays | {name: damage(arrays[name])})
    with pytest.raises(InputError, match="damaged"):
        NextPlace.load(tmp_path / "m")


def test_without_jax_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    for name in [name for name in sys.modules if name.startswith("footfall.nextplace.dspr")]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(InputError, match=r"pip install 'footfall\[neural\]'"):
        NextPlace("dspr").fit(LOG)
