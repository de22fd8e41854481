"""Why shoppers come, and where each purpose takes them."""

from typing import NamedTuple

import numpy as np

from footfall.kernels import Floats
from footfall.simulate.sites import FLOOR, IS_SHOP, NEW_SITE, OLD_SITE, SITES, column


class Purpose(NamedTuple):
    share: float
    extra_stops: float  # the mean number of stops besides the main one
    main: dict[str, float]  # weights of categories
    extra: dict[str, float]
    peaks: dict[float, float]  # hour: how many times likelier the purpose is then


_FASHION = {"Clothing": 8.0, "Shoes": 3, "Department store": 2, "Sports": 1, "Jewellery": 0.7}
_ERRANDS = {"Supermarket": 7.0, "Pharmacy": 2, "Bakery": 2, "Phones": 1, "Optician": 0.6}
_HOME = {"Homeware": 4.0, "Electronics": 4, "Department store": 1.5, "Phones": 1}
_LEISURE = {"Books": 3.0, "Toys": 2, "Gifts": 2, "Beauty": 2, "Sports": 1, "Electronics": 1}
_MEALS = {"Food court": 5.0, "Restaurant": 2.5, "Café": 1.5, "Bakery": 1}
_RESTS = {"Café": 1.5, "Food court": 0.7, "bench": 1.5}

PURPOSES = {
    "fashion": Purpose(22, 3.0, _FASHION, _FASHION | _RESTS | {"Beauty": 1.5}, {15: 1.4}),
    "food": Purpose(13, 0.7, _MEALS, _LEISURE | {"Supermarket": 3}, {12.4: 5, 18.7: 2}),
    "errand": Purpose(
        26, 0.9, _ERRANDS | {"Hairdresser": 0.7}, _ERRANDS | {"Beauty": 2}, {9.5: 1.6, 17.5: 1.7}
    ),
    "home": Purpose(11, 1.7, _HOME, _HOME | _RESTS | {"Gifts": 1}, {}),
    "cinema": Purpose(
        2.5, 1.4, {"Cinema": 1}, {"Restaurant": 6, "Food court": 2, "Café": 1}, {17.5: 5}
    ),
    "browsing": Purpose(16, 3.5, _LEISURE, _LEISURE | _FASHION | _RESTS | {"bench": 3}, {}),
    "coffee": Purpose(4, 0.15, {"Café": 1}, {"Bakery": 2, "Pharmacy": 1}, {9.5: 2, 15.5: 2}),
}
PURPOSE_NAMES = [*PURPOSES, "work", "passing", "none"]


def purpose_code(name: str) -> int:
    return PURPOSE_NAMES.index(name)


def site_weights(categories: dict[str, float]) -> Floats:
    """Share each category's weight among its sites. Larger and lower ones draw more people."""
    appeal = np.sqrt(column("area")) * 0.75**FLOOR
    appeal[NEW_SITE] = 0  # it inherits the old tenant's trade
    weights, site_category = np.zeros(len(SITES)), column("category")
    for category, weight in categories.items():
        members = appeal * (site_category == category)
        weights += weight * members / members.sum()
    return weights


# Weights by floor area: of every unit, and of those that keep one tenant throughout.
ANY_SHOP = column("area") * IS_SHOP * (np.arange(len(SITES)) != NEW_SITE)
LASTING_SHOP = ANY_SHOP * (np.arange(len(SITES)) != OLD_SITE)
# Row 2p holds purpose p's main stops, and row 2p + 1 its extra ones.
STOP_WEIGHTS = np.array(
    [site_weights(mix) for purpose in PURPOSES.values() for mix in (purpose.main, purpose.extra)]
)
