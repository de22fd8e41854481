"""What OpenStreetMap's tags say a feature is (Simple Indoor Tagging and the usual keys)."""

from collections.abc import Mapping

Tags = Mapping[str, str]

_KEYS = frozenset(
    [
        "shop",
        "amenity",
        "indoor",
        "highway",
        "building",
        "building:part",
        "natural",
        "landuse",
        "railway",
        "barrier",
        "entrance",
        "leisure",
        "tourism",
        "room",
        "public_transport",
        "waterway",
    ]
)
_TRADES = ("shop", "amenity", "healthcare", "leisure", "tourism", "office", "craft")
_NOT_DESTINATIONS = frozenset(
    [
        "parking",
        "parking_entrance",
        "parking_space",
        "bicycle_parking",
        "motorcycle_parking",
        "bicycle_rental",
        "shelter",
        "bench",
        "waste_basket",
        "waste_disposal",
        "recycling",
        "vending_machine",
        "post_box",
        "telephone",
        "drinking_water",
        "fountain",
        "clock",
        "taxi",
        "bus_station",
        "charging_station",
        "information",
        "artwork",
        "picnic_table",
        "no",
    ]
)


def is_tagged(tags: Tags) -> bool:
    return not _KEYS.isdisjoint(tags)


def category(tags: Tags) -> str | None:
    for key in _TRADES:
        value = tags.get(key)
        if value and value not in _NOT_DESTINATIONS:
            # "office=company" and "healthcare=centre" say more by their key.
            return key if value == "yes" or key in ("office", "healthcare") else value
    return tags["room"] if tags.get("room", "yes") != "yes" else None


def kind(tags: Tags, is_area: bool) -> str | None:
    """boundary, building, entrance, corridor or place; None for streets, trees and the like."""
    indoor = tags.get("indoor", "no")
    if is_area and (tags.get("shop") == "mall" or indoor == "level"):
        return "boundary"
    if tags.get("entrance", "no") not in ("no", "emergency"):
        return "entrance"
    if indoor == "corridor" or (is_area and indoor != "no" and "highway" in tags):
        return "corridor"
    if category(tags) or indoor in ("room", "area") or "room" in tags:
        return "place"
    return "building" if is_area and tags.get("building", "no") != "no" else None
