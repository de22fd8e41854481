"""The ranker: accuracy on real logs, calibration, the rest of a visit, and speed.

Name parts to run only those: accuracy, trust, speed.
"""

import sys
import time

import numpy as np
import polars as pl
from _shared import DATA, in_own_process, mall, real

import footfall
from footfall.learning.metrics import binary_metrics
from footfall.nextplace.answers import Answerer, in_slices, wishes_of
from footfall.nextplace.cases import choose_cases
from footfall.nextplace.ranker import training
from footfall.nextplace.ranker.columns import column
from footfall.nextplace.ranker.method import Ranker
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import before
from footfall.tables import DAY

CITY, TEST_FROM = real("new-york"), "2012-12-21T13:29:30Z"
OTHERS = {"phoenix": True, "california": True, "store-a": False, "store-b": False}


def show(name, table):
    for row in table.iter_rows(named=True):
        figures = (f"{key} {value:.4g}" for key, value in row.items() if not isinstance(value, str))
        print(f"{name}, {row['method']}: {', '.join(figures)}", flush=True)


def accuracy():
    sthgcn, llm4poi = (CITY / f"scored-{name}.csv" for name in ("sthgcn", "llm4poi"))
    runs = {
        "STHGCN's cases": {"scored": sthgcn},
        "STHGCN's cases, time known": {"scored": sthgcn, "time_known": True},
        "STHGCN's cases, short history": {"scored": sthgcn, "short_history": True},
        "LLM4POI's cases": {"scored": llm4poi},
        "LLM4POI's cases, time known": {"scored": llm4poi, "time_known": True},
        "all cases": {},
    }
    for name, keywords in runs.items():
        show(
            name, footfall.evaluate_next_place(CITY, checkins=True, test_from=TEST_FROM, **keywords)
        )
    for name, checkins in OTHERS.items():
        show(name, footfall.evaluate_next_place(real(name), checkins=checkins))


def trust():
    """On the last fifth of each log: whether probabilities hold, and the rest of a visit."""
    for name, checkins in OTHERS.items():
        activity, clues, options = read_log(real(name), {"checkins": checkins})
        setting, steps = Setting.with_steps(activity, clues, options)
        cases, ground = choose_cases(activity, steps, options), setting.ground
        lesson = setting.lesson(before(steps, cases.split), options)
        ranker = Ranker.learn(lesson)
        answers = Answerer(ranker, ground).best(steps, cases.queries, wishes_of(setting.venue), 1)
        hit, tenth = answers.place == cases.place[answers.query], (answers.score * 10).astype(int)
        error = np.abs(np.bincount(tenth, answers.score - hit)).sum() / len(hit)
        print(f"{name}: first guesses said {answers.score.mean():.3f} and hit {hit.mean():.3f},")
        print(f"  calibration error {error:.3f}; {rest_of_visit(ranker, ground, cases)}")


def rest_of_visit(ranker, ground, cases):
    steps = cases.steps
    rows = np.flatnonzero((steps.time >= cases.split) & (steps.time + DAY < steps.time.max()))

    def leaving(queries, _):
        described = ranker.describe(ground, steps, queries)
        by_place = column(described.features, "here_closes")[described.edges[1:] - 1]
        return np.column_stack([ranker.leaving(described), by_place])

    def dwell(queries, _):
        described = ranker.describe(ground, steps, queries)
        features = described.features[training.answers_among(described, steps, queries)]
        return np.column_stack([ranker.dwell(features), column(features, "dwell")])

    chances = np.concatenate(in_slices(leaving, training.on_arrival(steps, rows)))
    ours, usual = (binary_metrics(~np.append(steps.follows, False)[rows + 1], c) for c in chances.T)
    told = f"leaving AUC {ours['auc']:.3f} (by the place alone {usual['auc']:.3f})"
    if (is_measured := (truth := steps.dwell[cases.queries.stop]) > 0).any():
        errors = np.abs(np.concatenate(in_slices(dwell, cases.queries)) - truth[:, None])
        ours, usual = errors[is_measured].mean(axis=0)
        told += f"; dwell is off by {ours:.0f} s (by the place alone {usual:.0f} s)"
    return told


def speed():
    model = DATA / "new-york-model"
    small = f"import footfall; footfall.NextPlace().fit({str(real('store-a'))!r}, max_cases=100)"
    city = f"footfall.NextPlace().fit({str(CITY)!r}, checkins=True).save({str(model)!r})"
    print("New York trains in {:.1f} s and {:.2f} GB".format(*in_own_process(small, city, 1)))

    loaded, log = (
        footfall.NextPlace.load(model),
        footfall.read_table(CITY / "presence.csv", "presence"),
    )
    rows = log.with_columns(pl.col("time").to_physical()).partition_by("visitor", include_key=False)
    trails = [loaded.live.trail({"presence": each}) for each in rows]
    for reasons in (False, True):
        took = []
        for trail in trails * 2:
            began = time.perf_counter()
            loaded.live.predict(trail, reasons=reasons)
            took.append(1e3 * (time.perf_counter() - began))
        median, high = np.quantile(took[len(trails) :], [0.5, 0.99])
        print(f"One prediction, reasons {reasons}: median {median:.2f} ms, p99 {high:.2f} ms")

    wifi = mall("large", visitors=80_000, tables=["presence"]) / "presence"
    count = pl.scan_parquet(wifi).select(pl.len()).collect().item()
    took = in_own_process(small, f"footfall.NextPlace().fit({str(wifi)!r})", 1)
    print("{:,} simulated Wi-Fi rows train in {:.0f} s and {:.1f} GB".format(count, *took))
    took = in_own_process(
        small + WORLD, "footfall.NextPlace().fit(log, places=places, checkins=True)", 1
    )
    print("Ten million random check-ins at 100,000 places: {:.0f} s and {:.1f} GB".format(*took))


WORLD = """
import numpy as np, polars as pl
random, size = np.random.default_rng(0), 10_000_000
visitor = random.integers(100_000, size=size)
place = (visitor + random.zipf(1.3, size) * 7) % 100_000
log = pl.DataFrame({"visitor": visitor, "time": 16e8 + random.random(size) * 6e6, "place": place})
x, y = random.random((2, 100_000)) * 5e4
places = pl.DataFrame({"place": range(100_000), "x": x, "y": y, "category": x.astype(int) % 300})
"""

for part in sys.argv[1:] or ["accuracy", "trust", "speed"]:
    {"accuracy": accuracy, "trust": trust, "speed": speed}[part]()
