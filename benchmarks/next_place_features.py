"""Do other models' scores help the ranker, and would boosted trees do better than its network?

All on validation windows: no test period is read. Takes about ten minutes, and dspr's training.
"""

from itertools import pairwise

import lightgbm
import numpy as np
from _shared import DATA, mall, real
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

import footfall
from footfall.kernels import joined, ranges
from footfall.learning.factorisation import Factorisation
from footfall.learning.network import scores
from footfall.nextplace.answers import in_slices
from footfall.nextplace.ranker import training
from footfall.nextplace.ranker.candidates import nearest_places
from footfall.nextplace.ranker.columns import column
from footfall.nextplace.ranker.features import describe
from footfall.nextplace.reading import read_log
from footfall.nextplace.setting import Setting
from footfall.nextplace.steps import before, queries_for

LITTLE_HISTORY = 20  # steps
DSPR_UNTIL = "2012-07-14"


def visits_matrix(steps, places):
    shape = (steps.visitor.max(initial=0) + 1, places)
    return sparse.csr_matrix((np.ones(len(steps.place), "f"), (steps.visitor, steps.place)), shape)


def factorisation(known, lesson):
    places = len(lesson.ground.x)
    model = Factorisation.blank(places, 32).refitted(visits_matrix(known, places))
    return np.vstack([model.items, np.zeros((lesson.categories, 32))])


def hinted_nodes(hints, places):
    return np.where(hints.place >= 0, hints.place, places + hints.category)


def graph_embedding(known, lesson):
    """Spectral, of visitors linked to places, searches and companions' places, and of moves."""
    places, hints, moved = len(lesson.ground.x), known.hints, np.flatnonzero(known.follows)
    nodes = places + lesson.categories
    one = [nodes + known.visitor, nodes + hints.visitor, known.place[moved - 1]]
    other = [known.place, hinted_nodes(hints, places), known.place[moved]]
    one, other = np.concatenate(one), np.concatenate(other)
    size = nodes + lesson.steps.visitor.max() + 1
    edges = sparse.csr_matrix((np.ones(len(one)), (one, other)), (size, size))
    edges = (edges + edges.T).log1p()
    scale = sparse.diags((np.asarray(edges.sum(axis=1)).ravel() + 3) ** -0.5)
    vectors, strengths, _ = randomized_svd(scale @ edges @ scale, 48, random_state=0)
    return (vectors * strengths)[:nodes]


def likeness(vectors, steps, queries, described, places):
    """Of each candidate to the visitor's earlier steps and hints, and to their last place."""
    vectors = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
    case, row = ranges(queries.first, queries.stop)
    hinted, hint = ranges(queries.hint_first, queries.hint_stop)
    at = (
        np.append(case, hinted),
        np.append(steps.place[row], hinted_nodes(steps.hints, places)[hint]),
    )
    past = sparse.csr_matrix((np.ones(len(at[0])), at), (len(queries.stop), len(vectors))).log1p()
    taste = past @ vectors
    taste /= np.linalg.norm(taste, axis=1, keepdims=True) + 1e-9
    owner = np.repeat(np.arange(len(taste)), np.diff(described.edges))
    pairs = taste[owner], vectors[steps.place[queries.stop - 1]][owner]
    found = np.column_stack([(each * vectors[described.place]).sum(axis=1) for each in pairs])
    return np.exp(3 * found) * (described.place >= 0)[:, None]


def chances(method, ground, steps, queries, described):
    guesses = method.guess(ground, steps, queries)
    shape = (len(queries.stop), len(ground.x) + 1)
    table = sparse.csr_matrix((guesses.chance, guesses.place, guesses.edges), shape)
    owner = np.repeat(np.arange(shape[0]), np.diff(described.edges))
    return np.asarray(table[owner, described.place]).T


def lists(lesson, begins, rows, dspr):
    """Features, answers, sizes and each extra's columns, with statistics from before `begins`."""
    ground, steps, known = lesson.ground, lesson.steps, before(lesson.steps, begins)
    everyone = training.count_everyone(known, ground, lesson.categories)
    around = training.surroundings(everyone, ground, nearest_places(ground))
    embeddings = [make(known, lesson) for make in (factorisation, graph_embedding)]

    def work(queries, _):
        described = describe(ground, everyone, around, steps, queries, training.SHORTLIST)
        extras = [likeness(each, steps, queries, described, len(ground.x)) for each in embeddings]
        extras += [chances(dspr, ground, steps, queries, described)] if dspr else []
        answers = training.answers_among(described, steps, queries)
        return described.features, answers, np.diff(described.edges), *extras

    return joined(in_slices(work, queries_for(steps, rows, False)))


def report(name, found, features, answers, sizes):
    begins, is_elsewhere = sizes.cumsum() - sizes, column(features, "is_elsewhere") > 0
    found = np.where(is_elsewhere, -np.inf, found)
    ranks = 1 + np.add.reduceat(found > np.repeat(found[answers], sizes), begins, dtype=int)
    gains = ~is_elsewhere[answers] / ranks
    little = gains[column(features, "history")[begins] < LITTLE_HISTORY]
    print(f"  {name:22} MRR {gains.mean():.4f}, and {little.mean():.4f} with little history")


def compare(name, log, since=0.2, dspr=None, **keywords):
    activity, clues, options = read_log(log, keywords)
    setting, steps = Setting.with_steps(activity, clues, options)
    lesson = setting.lesson(steps, options)
    cuts = np.quantile(steps.time, [*np.linspace(since, 0.75 + since / 4, 5), 1]).astype(int)
    periods = [
        lists(lesson, a, np.flatnonzero(steps.follows & (steps.time >= a) & (steps.time < b)), dspr)
        for a, b in pairwise(cuts)
    ]
    (features, answers, sizes, *extras), held = joined(periods[:-1]), periods[-1]
    print(f"{name}: {len(sizes):,} cases to learn from, {len(held[2]):,} to score")
    arms = {"as it is": [], "+ factorisation": [0], "+ graph embedding": [1]}
    for arm, used in (arms | ({"+ dspr": [2]} if dspr else {})).items():
        inputs = np.hstack([*(extras[n] for n in used), features], dtype="f")
        offset = np.log(column(features, "prior"))
        network = training.learn_choice(training.examples_of(inputs, answers, offset, sizes))
        inputs = np.hstack([*(held[3 + n] for n in used), held[0]], dtype="f")
        report(arm, scores(network, inputs) + np.log(column(held[0], "prior")), *held[:3])
    settings = {"objective": "lambdarank", "learning_rate": 0.05, "feature_fraction": 0.35}
    settings |= {"min_data_in_leaf": 100, "lambda_l2": 10, "max_bin": 63, "verbosity": -1}
    trees = lightgbm.train(settings, lightgbm.Dataset(features, answers, group=sizes), 200)
    report("LambdaRank instead", trees.predict(held[0]), *held[:3])


city, early = real("new-york"), DATA / "dspr-early"
if not early.exists():
    footfall.NextPlace("dspr").fit(city, checkins=True, to=DSPR_UNTIL).save(early)
# dspr has seen the first 73% of the validation log, so the ranker learns only from what follows.
neural = footfall.NextPlace.load(early).fitted[1]
compare("New York", city, since=0.73, dspr=neural, checkins=True, to="2012-12-20")
compare("California", real("california"), checkins=True, to="2010-10-05")
venue = mall("next-place", visitors=6_000)
compare(
    "Simulated mall",
    venue / "presence.parquet",
    **{
        "places": venue / "places.geojson",
        "sensors": venue / "sensors.parquet",
        "searches": venue / "searches.parquet",
        "links": venue / "links.parquet",
        "parties": footfall.find_parties(venue),
        "timezone": "Europe/Berlin",
    },
)
