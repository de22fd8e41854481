"""Shopping or not: a small network over sentence vectors, trained on the graph's own entries."""

import random
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from footfall.semantics.cache import Arrays
from footfall.semantics.graph import Graph, Matrix

# The graph lists bare products, and people describe them.
_BEFORE = (
    "black, white, red, blue, green, grey, pink, gold, silver, large, small, mini, long, round, "
    "wooden, metal, leather, cotton, plastic, glass, modern, vintage, luxury, cheap, best, new, "
    "kids, mens, womens, portable, waterproof, 2 pack, 12 inch, set of 4, buy, discount, "
    "where can i buy, i need, i am looking for"
)
_AFTER = "sale, deals, near me, for men, for women, for kids, set, price, shop, xl"
_DESCRIBED = 4_000


def described(graph: Graph) -> list[str]:
    """Shopping queries made up from the graph: products with a brand, a colour or a size."""
    chance = random.Random(0)
    products = [e for e in graph.entries if e.kind == "term" and graph.is_shopping[e.topic]]
    befores, afters, made = _BEFORE.split(", "), _AFTER.split(", "), []
    for product in chance.sample(products, min(_DESCRIBED, len(products))):
        brands = graph.topics[product.topic].brands or befores
        before = chance.choice(brands if chance.random() < 0.3 else befores).lower()
        after = chance.choice(afters) if chance.random() < 0.2 else ""
        made.append(f"{before} {product.text} {after}".strip())
    return made


def train(vectors: Matrix, is_shopping: np.ndarray) -> Arrays:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier((128,), alpha=0.01, max_iter=12, random_state=0)
    # The batches are small, and threads that wait for each other would take several times as long.
    with threadpool_limits(1, "blas"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is the regulariser
        network.fit(_scaled(vectors), is_shopping)
    (hidden, out), (hidden_bias, out_bias) = network.coefs_, network.intercepts_
    prior = np.log(is_shopping.sum() / (~is_shopping).sum())
    return {"hidden": hidden, "hidden_bias": hidden_bias, "out": out, "bias": out_bias - prior}


def log_odds(network: Arrays, vectors: Matrix) -> Matrix:
    hidden = np.maximum(_scaled(vectors) @ network["hidden"] + network["hidden_bias"], 0)
    return np.asarray((hidden @ network["out"] + network["bias"])[:, 0], np.float32)


def _scaled(vectors: Matrix) -> Matrix:
    return vectors * 5
