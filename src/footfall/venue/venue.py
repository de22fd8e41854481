"""A venue: its places in code order, their shapes, and its outline."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
import shapely

from footfall.io.ids import canonical
from footfall.kernels import Bools, Ints, ints
from footfall.venue.projection import Projection
from footfall.venue.sensitive import is_sensitive
from footfall.venue.tree import Tree, build_tree

PLACES = pl.Schema(
    {
        "place": pl.String(),
        "name": pl.String(),
        "category": pl.String(),
        "kind": pl.String(),  # place, entrance, corridor, outside or spot
        "floor": pl.String(),  # several as "0;1"
        "parent": pl.String(),
        "x": pl.Float64(),
        "y": pl.Float64(),
        "open_from": pl.Date(),
        "open_until": pl.Date(),
        "unit": pl.String(),  # the id that the log uses, where tenants follow one another under it
        "is_sensor": pl.Boolean(),
        "sensitive": pl.Boolean(),
    }
)
COVERAGE = pl.Schema(
    {"sensor": pl.String(), "place": pl.String(), "area": pl.Float64(), "share": pl.Float64()}
)
FLOOR_METRES = 40.0  # what changing floor is worth, in walking
_NEVER = 1 << 40


def complete(places: pl.DataFrame) -> pl.DataFrame:
    """All of a venue's columns, with defaults for those missing."""
    given = places.select(
        (pl.col(name) if name in places.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in PLACES.items()
    )
    return given.with_columns(
        pl.col("kind").fill_null("place"), pl.col("is_sensor").fill_null(False)
    )


def only(shapes: Any, kept: Any) -> np.ndarray:
    """The shapes, with None in place of those not kept."""
    return np.where(kept, shapes, np.array(None))


def on_floor(floors: str | None, floor: str | None) -> bool:
    """Whether two floors, or lists of floors, can be the same. Unknown goes with any."""
    return (
        floors is None or floor is None or not set(floors.split(";")).isdisjoint(floor.split(";"))
    )


@dataclass(frozen=True, eq=False)
class Venue:
    """`places` has a row for each place, sensor and spot; a place's code is its row number."""

    places: pl.DataFrame = field(default_factory=PLACES.to_frame)
    shapes: np.ndarray = field(default_factory=lambda: np.empty(0, object))  # polygon or None
    outlines: tuple[tuple[str | None, Any], ...] = ()  # floor and polygon
    coverage: pl.DataFrame = field(default_factory=COVERAGE.to_frame)
    projection: Projection | None = None

    def __len__(self) -> int:
        return self.places.height

    @cached_property
    def tree(self) -> Tree:
        return build_tree(self.places)

    @cached_property
    def drawn(self) -> Bools:
        """Which places have a polygon of their own, as opposed to a sensor's cell."""
        return np.asarray(shapely.is_geometry(self.shapes) & ~self.places["is_sensor"].to_numpy())

    @cached_property
    def is_part_of_a_place(self) -> Bools:
        """Which are sensors that cover their parent, and so stand for it."""
        covering = self.coverage.select(place="sensor", parent="place")
        parts = self.places.join(covering, on=["place", "parent"], how="semi")["place"]
        return self.places["place"].is_in(parts.implode()).to_numpy()

    @cached_property
    def stands_for(self) -> Ints:
        """Each place itself, but the shop for a sensor within one."""
        return np.where(self.is_part_of_a_place, self.tree.parent, np.arange(len(self)))

    def is_kind(self, *kinds: str) -> Bools:
        if kinds not in self._of_kinds:
            self._of_kinds[kinds] = self.places["kind"].is_in(kinds).to_numpy()
        return self._of_kinds[kinds].copy()

    @cached_property
    def _of_kinds(self) -> dict[tuple[str, ...], Bools]:
        return {}

    def outline(self, floor: str | None) -> Any:
        """The boundary on a floor; the whole building's if that floor has none drawn."""
        own = [shape for floors, shape in self.outlines if on_floor(floors, floor)]
        shapes = own or [shape for _, shape in self.outlines]
        return shapely.union_all(shapes) if shapes else None

    @cached_property
    def _known_ids(self) -> pl.Enum:
        return pl.Enum(self.places["place"])

    def codes(self, ids: pl.Series) -> pl.Series:
        """Each id's code, or null. An id may differ in case or be a name, if only one fits."""
        codes = ids.cast(self._known_ids, strict=False).to_physical().cast(pl.Int64)
        for column in ("place", "name"):
            if codes.null_count() > ids.null_count():
                keys = _folded(self.places[column])
                unique = keys.is_unique() & keys.is_not_null()
                matched = _folded(ids).replace_strict(
                    keys.filter(unique), unique.arg_true(), default=None, return_dtype=pl.Int64
                )
                codes = codes.fill_null(matched)
        return codes

    def including(self, places: pl.DataFrame) -> tuple["Venue", Ints]:
        """The venue with those of these places added that it lacks, and the code of each."""
        codes = self.codes(places["place"])
        if not codes.has_nulls():
            return self, ints(codes)
        new = complete(places.filter(codes.is_null()))
        new = new.with_columns(sensitive=is_sensitive(pl.repeat(False, new.height, eager=True)))
        venue = replace(
            self,
            places=pl.concat([self.places, new]),
            shapes=np.concatenate([self.shapes, np.full(new.height, None)]),
        )
        return venue, ints(codes.fill_null(codes.is_null().cum_sum() + len(self) - 1))

    @cached_property
    def tenancies(self) -> tuple[Ints, Ints]:
        """Each place's first and last day, as days since 1970."""
        first, last = (self.places[end].to_physical() for end in ("open_from", "open_until"))
        return ints(first.cast(pl.Int64).fill_null(-_NEVER)), ints(
            last.cast(pl.Int64).fill_null(_NEVER)
        )

    @cached_property
    def has_tenant_dates(self) -> Bools:
        first, last = self.tenancies
        return (first > -_NEVER) | (last < _NEVER)

    @cached_property
    def _units(self) -> Ints:
        return ints(self.codes(self.places["unit"]))

    def tenants_on(self, codes: Ints, days: Ints) -> Ints:
        """Who held each logged place on each day; the zone round it, or -1, where nobody did."""
        first, last = self.tenancies
        units, tenants = self._units, codes.copy()
        vacant = np.flatnonzero((days < first[codes]) | (days > last[codes]))
        tenants[vacant] = self.tree.parent[codes[vacant]]
        for later in np.flatnonzero(units >= 0):
            rows = vacant[codes[vacant] == units[later]]
            tenants[rows[(first[later] <= days[rows]) & (days[rows] <= last[later])]] = later
        return tenants

    def to_json(self) -> dict[str, Any]:
        dates_as_text = self.places.with_columns(pl.col(pl.Date).cast(pl.String))
        return {
            "places": dates_as_text.to_dict(as_series=False),
            "shapes": shapely.to_wkb(self.shapes, hex=True).tolist(),
            "outlines": [[floor, shape.wkb_hex] for floor, shape in self.outlines],
            "coverage": self.coverage.to_dict(as_series=False),
            "projection": self.projection and asdict(self.projection),
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Venue":
        as_text = {name: pl.String if kind == pl.Date else kind for name, kind in PLACES.items()}
        places = pl.DataFrame(saved["places"], as_text)
        return cls(
            places.with_columns(pl.col("open_from", "open_until").str.to_date("%Y-%m-%d")),
            shapely.from_wkb(np.array(saved["shapes"], object)),
            tuple((floor, shapely.from_wkb(shape)) for floor, shape in saved["outlines"]),
            pl.DataFrame(saved["coverage"], COVERAGE),
            saved["projection"] and Projection(**saved["projection"]),
        )


def _folded(ids: pl.Series) -> pl.Series:
    plain = ids.str.normalize("NFKC").str.replace(r"^(\d+)\.0$", "$1")
    return canonical(plain).str.to_lowercase()
