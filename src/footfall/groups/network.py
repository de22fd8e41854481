"""Overlapping groups as communities, and valid pairs as a network."""

import re
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import polars as pl

from footfall.groups.components import components
from footfall.io.paths import put
from footfall.kernels import ints
from footfall.options import one_of, parsed

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="community" for="node" attr.name="community" attr.type="int"/>
<key id="weight" for="edge" attr.name="weight" attr.type="double"/>
<key id="close" for="edge" attr.name="close_seconds" attr.type="double"/>
<graph edgedefault="undirected">
"""


def communities(members: pl.DataFrame, min_shared: int) -> pl.DataFrame:
    """Largest first. With `min_shared` 2 a visitor may be in several, and bridges none."""
    shared = members.select("group", "visitor")
    if parsed("min_shared", min_shared, one_of("1", "2")) == "2":
        shared = shared.join(shared, on="group").filter(pl.col("visitor") < pl.col("visitor_right"))
    links = shared.select("group", first=pl.col("group").min().over(shared.drop("group").columns))
    group = ints(members["group"])
    root, _ = components(
        ints(links["group"]), ints(links["first"]), np.ones(links.height), group.max(initial=0) + 1
    )
    table = members.group_by(pl.Series("root", root[group]), "visitor").agg(
        groups=pl.len().cast(pl.Int64)
    )
    order = pl.struct(-pl.len().over("root").cast(pl.Int64), "root").rank("dense").cast(pl.Int64)
    return table.select(order.alias("community"), "visitor", "groups").sort("community", "visitor")


def write_graphml(pairs: pl.DataFrame, communities: pl.DataFrame, path: Path) -> None:
    ids = {visitor: _attribute(visitor) for visitor in communities["visitor"]}
    nodes = (
        f'<node id={ids[visitor]}><data key="community">{community}</data></node>\n'
        for community, visitor, _ in communities.iter_rows()
    )
    edges = (
        f'<edge source={ids[visitor]} target={ids[other]}><data key="weight">{weight}</data>'
        f'<data key="close">{close}</data></edge>\n'
        for visitor, other, weight, close in pairs.iter_rows()
    )
    with put(path) as file:
        for lines in ([_HEAD], nodes, edges, ["</graph>\n</graphml>\n"]):
            file.writelines(line.encode() for line in lines)


def _attribute(text: str) -> str:
    """XML has no way to write most control characters, so they are spelled out."""
    return quoteattr(
        re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", lambda c: ascii(c[0])[1:-1], text)
    )
