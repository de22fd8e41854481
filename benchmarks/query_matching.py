"""How well searches are matched to a venue's categories, and how fast.

python benchmarks/query_matching.py [accuracy] [speed]
"""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from _shared import best_of, real
from sklearn.metrics import roc_auc_score

import footfall
from footfall.options import SearchOptions
from footfall.semantics.choice import DEFAULT_MODEL
from footfall.semantics.graph import built_in
from footfall.semantics.matcher import Matcher

ENCODERS = (DEFAULT_MODEL, "tfidf")
QUERIES = 10_000


def scores(rows):
    shopping = rows.drop_nulls("truth").with_columns(right=pl.col("truth") == pl.col("category"))
    per_category = shopping.group_by("truth").agg(pl.col("right").mean())["right"].mean()
    auc = roc_auc_score(rows["truth"].is_not_null(), rows["shopping"])
    return f"top-1 {shopping['right'].mean():.3f}  per category {per_category:.3f}  AUC {auc:.3f}"


def with_a_slip(query, chance):
    """Two letters swapped inside the longest word."""
    word = max(query.split(), key=len)
    if len(word) < 5:
        return query
    at = chance.randrange(1, len(word) - 1)
    return query.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :], 1)


def accuracy():
    folder = real("queries")
    labelled = pl.read_csv(folder / "labelled.csv")
    chance = random.Random(0)
    mistyped = [with_a_slip(query, chance) for query in labelled["query"]]
    for encoder in ENCODERS:
        rows, slipped = (
            footfall.categorize(
                queries, places=folder / "places.csv", encoder=encoder
            ).with_columns(truth=labelled["category"])
            for queries in (labelled["query"], mistyped)
        )
        print(encoder)
        print("  even rows (constants chosen here) ", scores(rows.gather_every(2)))
        print("  odd rows                          ", scores(rows.gather_every(2, offset=1)))
        print("  all rows                          ", scores(rows))
        print("  all rows, each with a typing slip ", scores(slipped))


def made_up_queries():
    """Distinct queries of two entries each: about five words, longer than most real ones."""
    chance = random.Random(0)
    texts = [entry.text for entry in built_in().entries]
    queries = set()
    while len(queries) < QUERIES:
        queries.add(" ".join(chance.sample(texts, 2)))
    return pl.Series(sorted(queries))


def speed():
    queries = made_up_queries()
    names = [each.name for each in built_in().topics_of if each.shopping]
    places = pl.DataFrame({"place": names, "name": names, "category": names})
    for encoder in ENCODERS:
        matchers = [Matcher(places, SearchOptions(encoder=encoder)) for _ in range(2)]
        unused = iter(matchers)
        first, _ = best_of(2, lambda unused=unused: next(unused).match(queries))
        repeats = queries.sample(100 * QUERIES, with_replacement=True, seed=0)
        again, _ = best_of(2, lambda known=matchers[0], repeats=repeats: known.match(repeats))
        print(f"{encoder}: {QUERIES / first:,.0f} distinct queries a second;", end=" ")
        print(f"{len(repeats):,} repeats in {again:.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        places.write_csv(folder / "places.csv")
        queries.head(10).to_frame("query").write_csv(folder / "queries.csv")
        command = [sys.executable, "-m", "footfall", "categorize", "queries.csv"]
        command += ["--places", "places.csv"]
        env = os.environ | {"FOOTFALL_CACHE": str(folder / "cache")}

        def run():
            subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)

        print(f"categorize, ten queries: {best_of(1, run)[0]:.1f} s making the index,", end=" ")
        print(f"{best_of(3, run)[0]:.2f} s warm")


if __name__ == "__main__":
    for part in (accuracy, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
