"""A model on disk. Indexes are built afresh on loading, so only plain rows need checking."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from footfall.kernels import Ints
from footfall.options import one_of
from footfall.recommend.blend import PRIOR
from footfall.recommend.catalogue import LIMITS, Catalogue
from footfall.recommend.contexts import Contexts
from footfall.recommend.knowledge import FACTS
from footfall.recommend.live import Live
from footfall.recommend.memory import Memory, Settings
from footfall.recommend.methods import LENGTHS
from footfall.recommend.options import METHODS, RecommendOptions
from footfall.recommend.rows import Rows
from footfall.recommend.scale import Scale
from footfall.recommend.shops import shops_of_sensors
from footfall.recommend.signals import SIGNALS
from footfall.recommend.tuning import Tuning
from footfall.venue.venue import Venue

_TYPES = Rows(np.int32, np.float32, np.int64, np.int64, np.int64)  # type: ignore[arg-type]


def index_of(live: Live) -> dict[str, Any]:
    memory, tuning, contexts = live.memory, live.tuning, live.contexts
    return {
        "method": live.method,
        "settings": asdict(memory.settings),
        "scale": memory.scale and asdict(memory.scale),
        "trained_until": memory.trained_until,
        "thresholds": tuning.thresholds,
        "weights": dict(zip(SIGNALS, tuning.weights.tolist(), strict=True)),
        "contexts": asdict(contexts) | {"classes": contexts.classes.tolist()},
    }


def write_memory(memory: Memory, folder: Path) -> None:
    catalogue = memory.catalogue
    tables = {
        name: getattr(catalogue, name).to_dict(as_series=False) for name in ("facts", "limits")
    }
    (folder / "items.json").write_text(json.dumps({"met": catalogue.met, **tables}))
    np.savez(folder / "visits.npz", **memory.rows._asdict())


def read_live(folder: Path, index: dict[str, Any], venue: Venue | None) -> Live:
    """Raises ValueError, LookupError or TypeError if anything is amiss."""
    catalogue = _read_catalogue(json.loads((folder / "items.json").read_bytes()))
    with np.load(folder / "visits.npz") as saved:
        columns = zip(Rows._fields, _TYPES, strict=True)
        rows = Rows(*(saved[name].astype(kind, casting="safe") for name, kind in columns))
    _check_rows(rows, len(catalogue.met))
    scale = (
        None
        if index["scale"] is None
        else Scale(**{name: float(value) for name, value in dict(index["scale"]).items()})
    )
    _require(abs(index["trained_until"]) < 2**63, "times")
    memory = Memory(rows, catalogue, scale, _settings(index), int(index["trained_until"]))
    weights = np.array([index["weights"][name] for name in SIGNALS], float).reshape(PRIOR.shape)
    tuning = Tuning(tuple(map(float, index["thresholds"])), weights)
    _require(len(tuning.thresholds) == len(LENGTHS) and np.isfinite(weights).all(), "weights")
    suggests = one_of("items", "shops")(index["reading"]["suggest"])
    method = one_of(*METHODS)(index["method"])
    return Live(memory, method, tuning, _contexts(index), suggests, shops_of_sensors(venue))


def _settings(index: dict[str, Any]) -> Settings:
    saved = dict(index["settings"])
    repeats, checked = bool(saved.pop("repeats")), RecommendOptions.of(saved)
    _require(None not in saved.values(), "settings")
    return Settings(repeats=repeats, **{name: getattr(checked, name) for name in saved})


def _contexts(index: dict[str, Any]) -> Contexts:
    saved = index["contexts"]
    attributes, names = list(map(str, saved["attributes"])), list(map(str, saved["names"]))
    classes = np.array(saved["classes"], float).reshape(len(names), 1 + 2 * len(attributes))
    _require(np.isfinite(classes).all() and (classes[:, 0] > 0).all(), "contexts")
    return Contexts(attributes, classes, names)


def _read_catalogue(saved: dict[str, Any]) -> Catalogue:
    try:
        facts, limits = pl.DataFrame(saved["facts"], FACTS), pl.DataFrame(saved["limits"], LIMITS)
    except (pl.exceptions.PolarsError, OverflowError):
        raise ValueError("its items are not valid") from None
    met = list(saved["met"])
    _require(all(isinstance(name, str) for name in met) and 0 < len(set(met)) == len(met), "items")
    _require(
        facts.drop_nulls().height == facts.height and not limits["sensitive"].has_nulls(), "items"
    )
    return Catalogue(met, facts, limits)


def _check_rows(rows: Rows, items: int) -> None:
    def covers(edges: Ints, count: int) -> bool:
        return bool(edges[0] == 0 and edges[-1] == count and (edges[1:] > edges[:-1]).all())

    _require(
        all(column.ndim == 1 for column in rows)
        and len(rows.item) == len(rows.rating)
        and len(rows.visit_edges) == len(rows.visit_start) + 1
        and covers(rows.visit_edges, len(rows.item))
        and covers(rows.visitor_edges, len(rows.visit_start))
        and ((rows.item >= 0) & (rows.item < items)).all()
        and not np.isinf(rows.rating).any(),
        "visits",
    )


def _require(holds: object, part: str) -> None:
    if not holds:
        raise ValueError(f"its {part} are not valid")
