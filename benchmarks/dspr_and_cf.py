"""Accuracy and cost of dspr, cf and cf-semantic. Give the names of parts to run only those."""

import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from _shared import in_own_process, mall, real

from footfall import evaluate_next_place
from footfall.learning.metrics import margin_of_mean, reciprocal
from footfall.nextplace.answers import Answerer
from footfall.nextplace.cases import choose_cases
from footfall.nextplace.evaluate import are_popular
from footfall.nextplace.ground import as_ground
from footfall.nextplace.method import Lesson, method_named
from footfall.nextplace.options import DEMANDS, NextPlaceOptions
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import before, steps_of
from footfall.tables import SECOND

MEASURES = ("cases", "acc@1", "acc@5", "acc@10", "mrr", "acc@1_margin", "mrr_margin")
VALIDATION = {"checkins": True, "test_from": "2012-11-09T21:54:00Z", "to": "2012-12-21"}
TEST = {"checkins": True, "test_from": "2012-12-21T13:29:30Z"}
VENUES = {"phoenix": {"checkins": True}, "california": {"checkins": True}, "store-a": {}}


def show(title, log, **keywords):
    began, cpu = time.perf_counter(), time.process_time()
    table = evaluate_next_place(log, **keywords)
    took, cpu = time.perf_counter() - began, time.process_time() - cpu
    print(f"{title}: {took:.0f} s, {cpu:.0f} s of CPU")
    print(table.select(pl.selectors.string(), *MEASURES).write_csv(float_precision=3), flush=True)


def searched_mall():
    return mall("quiet", visitors=6000, seed=100)


def new_york():
    folder = real("new-york")
    scored = {"scored": folder / "scored-sthgcn.csv", "method": "dspr,markov", **TEST}
    show("New York", folder, **scored)
    show("New York, time known", folder, time_known=True, **scored)


def ablation():
    for without in (None, "preference", *DEMANDS):
        title = f"New York's validation window, without {without or 'nothing'}"
        show(title, real("new-york"), method="dspr", without=without, **VALIDATION)


def venues():
    for name, options in VENUES.items():
        show(name, real(name), method="dspr,markov", **options)
    show("Simulated mall", searched_mall(), method="dspr,markov")


def cf():
    for name, options in {"new-york": TEST, **VENUES}.items():
        show(name, real(name), method="cf,markov,popular", breakdown=True, **options)
    for similarity in ("jaccard", "cosine", "pearson"):
        chosen = {"method": "cf,cf-semantic,markov", "similarity": similarity}
        show(f"Simulated mall, {similarity}", searched_mall(), breakdown=True, **chosen)
    gain_from_searches()


def gain_from_searches():
    """Case by case, which gives a far narrower interval than the two methods' own."""
    activity, clues, options = read_log(searched_mall(), {})
    setting, steps = Setting.with_steps(activity, clues, options)
    cases = choose_cases(activity, steps, options)
    lesson = setting.lesson(before(steps, cases.split), options)
    plain, semantic = (
        Answerer(method_named(name).learn(lesson), setting.ground).ranks(steps, cases.queries)
        for name in ("cf", "cf-semantic")
    )
    gain, popular = reciprocal(semantic) - reciprocal(plain), are_popular(cases)
    for kind, rows in ("popular", popular), ("less popular", ~popular):
        margin = margin_of_mean(gain[rows], cases.visitor[rows])
        print(f"Gain in MRR at {kind} places: {gain[rows].mean():.3f} ± {margin:.3f}")


def large_lesson(visit_length, rows=10_000_000, places=100_000):
    """Random steps, with a long tail of places. A visitor makes five visits."""
    random, row = np.random.default_rng(0), np.arange(rows)
    table = pl.DataFrame({"place": np.arange(places).astype(str)}).with_columns(
        x=random.uniform(0, 30_000, places), y=random.uniform(0, 30_000, places)
    )
    log = pl.DataFrame({"visitor": "a", "time": [0.0], "place": "0"})
    ground = as_ground(read_log(log, {"places": table, "checkins": True})[0].venue, [], True)
    visitor, nth = np.divmod(row, 5 * visit_length)
    start = (random.integers(3e7, size=visitor[-1] + 1)[visitor] + 600 * nth) * SECOND
    place, end = (places * random.random(rows) ** 3).astype(int), start + 300 * SECOND
    steps = steps_of(visitor, row // visit_length, place, start, end, start, checkins=False)
    return Lesson(steps, ground, 1, NextPlaceOptions())


def scale():
    for name, visit_length in ("cf", 8), ("cf", 10_000_000), ("dspr", 8):
        setup = (
            f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
            "from dspr_and_cf import large_lesson\n"
            "from footfall.nextplace.method import method_named\n"
            f"kind, lesson = method_named({name!r}), large_lesson({visit_length})"
        )
        took, peak = in_own_process(setup, "kind.learn(lesson)", runs=1)
        print(f"{name}, 10 million steps, visits of {visit_length:,}: {took:.0f} s, {peak:.1f} GB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cf, venues, new_york, ablation, scale)}
    for name in sys.argv[1:] or parts:
        parts[name]()
