"""The mall's app: logins, searches and clicks, which follow the shops that a visit is bound for."""

from functools import cache

import numpy as np
import polars as pl
from numpy.random import Generator

from footfall.kernels import Bools, Floats, Ints
from footfall.simulate.arrays import chance, expand, keyed_draw, new_keys, pick
from footfall.simulate.clock import MINUTE, instants
from footfall.simulate.people import Kind
from footfall.simulate.purposes import LASTING_SHOP, PURPOSES
from footfall.simulate.sites import IS_SHOP, SITES
from footfall.simulate.timetable import Stops
from footfall.simulate.words import NOT_SHOPPING, NOT_SOLD, PHRASINGS, PRODUCTS
from footfall.simulate.world import World

_USES_APP, _HAS_LOGIN, _LOGGED_IN = 0.45, 0.5, 0.7
_SEARCHES_A_STOP, _CLICKS_A_STOP = 0.55, 1.2
_WHIMS = 0.15  # the share that concerns some other shop than the next
_NOT_SOLD_SHARE = 0.08
# How likely a visit is to have shopping on its mind when it searches.
_FOCUS = np.array([{"browsing": 0.35, "coffee": 0.15}.get(name, 0.75) for name in PURPOSES])
_DEVICES = pl.Series(["android", "ios"])
_SCREENS = pl.Series(["home", "search", "map", "offers"])
_SCREEN_MIX = [[5, 2, 1, 3], [2, 3, 4, 1]]  # before reaching the shop, and once in it
_STOCK = 5  # products in each shop
_PRICES = ("budget", "mid-range", "premium")
# The questions that a device's key answers.
_APP, _LOGIN, _SYSTEM = range(3)


@cache
def query_table() -> pl.DataFrame:
    """Every query that can be asked, with the category that truly answers it."""
    wants = [*PRODUCTS.items(), (None, NOT_SOLD)]
    rows = [
        (phrasing.format(product), category, True, weight)
        for category, products in wants
        for product in products
        for phrasing, weight in PHRASINGS.items()
    ]
    rows += [(query, None, False, 1) for query in NOT_SHOPPING]
    return pl.DataFrame(rows, schema=["query", "category", "shopping", "weight"], orient="row")


@cache
def _catalogue() -> pl.DataFrame:
    """What each shop sells, in the order of the sites, and its best seller first."""
    rows = []
    for index in np.flatnonzero(IS_SHOP).tolist():
        site = SITES[index]
        products = PRODUCTS[site.category]
        for rank in range(_STOCK):
            product = products[(index + rank) % len(products)]
            item = f"{site.place}-{product.replace(' ', '-')}"
            price = _PRICES[index % len(_PRICES)]
            rows.append((item, product, site.category, site.place, price))
    schema = ["item", "product", "category", "shop", "price"]
    return pl.DataFrame(rows, schema=schema, orient="row")


def item_table() -> pl.DataFrame:
    """Products point to their shop, which is an item with attributes of its own."""
    shops = pl.DataFrame(
        [(s.place, s.name, s.category, str(s.floor)) for s in SITES if s.role == "shop"],
        schema=["item", "name", "category", "floor"],
        orient="row",
    )
    tables = (_catalogue(), shops)
    facts = pl.concat(table.unpivot(index="item", variable_name="attribute") for table in tables)
    return facts.sort("item", "attribute")


class App:
    """One batch's use of the app."""

    def __init__(self, rng: Generator, world: World) -> None:
        self._world = world
        self._keys = new_keys(rng, len(world.ids))
        shopper = world.circles.device_kinds() == Kind.VISITOR
        self._installed = shopper & (keyed_draw(self._keys, _APP) < _USES_APP)
        self._has_login = self._installed & (keyed_draw(self._keys, _LOGIN) < _HAS_LOGIN)
        numbers = world.first_number + 1 + rng.permutation(len(world.ids))
        self._logins = "user-" + pl.Series(numbers).cast(pl.String).str.zfill(8)
        self._logged_in = self._has_login[world.visits.device]
        self._logged_in &= chance(rng, _LOGGED_IN, len(world.visits))

    def links(self) -> pl.DataFrame:
        table = pl.DataFrame({"id": self._logins, "visitor": self._world.ids})
        return table.filter(self._has_login).sort("id")

    def searches_and_labels(self, rng: Generator) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A visit that searches has a label, true when it asked for something that is sold here."""
        visits, queries = self._world.visits, query_table()
        stops, site, time = self._moments(rng, _SEARCHES_A_STOP)
        focused = rng.random(len(visits))[stops.owner] < _FOCUS[visits.purpose[stops.owner]]
        shopping = focused & chance(rng, 0.85, len(stops))
        sold = shopping & ~chance(rng, _NOT_SOLD_SHARE, len(stops))
        topic = np.where(sold, site, len(SITES) + ~shopping)
        query = queries["query"].gather(pick(_query_weights(), rng.random(len(stops)), topic))
        log = pl.DataFrame({"visitor": self._ids(stops), "time": instants(time), "query": query})
        labels = (
            log.with_columns(visitor=self._world.visitor(stops.owner), intentful=pl.Series(sold))
            .group_by(pl.Series("visit", stops.owner), maintain_order=True)
            .agg(pl.first("visitor"), pl.min("time"), pl.col("intentful").any())
            .drop("visit")
        )
        return log.sort("time", maintain_order=True), labels.sort("time", maintain_order=True)

    def interactions(self, rng: Generator) -> pl.DataFrame:
        stops, site, time = self._moments(rng, _CLICKS_A_STOP)
        shelf = pick(1 / np.arange(1, _STOCK + 1), rng.random(len(stops)))
        item = _STOCK * np.searchsorted(np.flatnonzero(IS_SHOP), site) + shelf
        keys = self._keys[self._world.visits.device[stops.owner]]
        in_shop = (time >= stops.arrive).astype(np.int64)
        columns = {
            "visitor": self._ids(stops),
            "time": instants(time),
            "item": _catalogue()["item"].gather(item),
            "device": _DEVICES.gather(pick([6, 4], keyed_draw(keys, _SYSTEM))),
            "screen": _SCREENS.gather(pick(_SCREEN_MIX, rng.random(len(stops)), in_shop)),
        }
        return pl.DataFrame(columns).sort("time", maintain_order=True)

    def _moments(self, rng: Generator, rate: float) -> tuple[Stops, Ints, Floats]:
        """Uses of the app on the way to a shop or early in it: stop, shop in mind and time."""
        visits, stops = self._world.visits, self._world.stops
        active: Bools = self._installed[visits.device[stops.owner]] & IS_SHOP[stops.site]
        stops = stops.take(expand(rng.poisson(rate * active))[0])
        earliest = np.maximum(stops.arrive - 6 * MINUTE, visits.start[stops.owner])
        time = rng.uniform(earliest, np.minimum(stops.arrive + 2 * MINUTE, stops.leave))
        whim = pick(LASTING_SHOP, rng.random(len(stops)))
        return stops, np.where(chance(rng, _WHIMS, len(stops)), whim, stops.site), time

    def _ids(self, stops: Stops) -> pl.Series:
        login = self._logins.gather(self._world.visits.device[stops.owner])
        return login.zip_with(
            pl.Series(self._logged_in[stops.owner]), self._world.visitor(stops.owner)
        )


@cache
def _query_weights() -> Floats:
    """A row for each site, then one for goods not sold and one for other matters."""
    queries = query_table()
    category, shopping = (
        queries["category"].fill_null("").to_numpy(),
        queries["shopping"].to_numpy(),
    )
    topics = [category == site.category if site.role == "shop" else shopping for site in SITES]
    topics += [shopping & (category == ""), ~shopping]
    weights: Floats = np.array(topics) * queries["weight"].to_numpy().astype(float)
    return weights
