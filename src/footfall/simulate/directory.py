"""The mall's tenants, in the order in which they line its walks."""

from typing import NamedTuple

NAME = "Larkspur Crescent"


class Category(NamedTuple):
    minutes: float  # the median stay
    seated: bool = False


CATEGORIES = {
    "Bakery": Category(3),
    "Beauty": Category(7),
    "Books": Category(11),
    "Café": Category(18, seated=True),
    "Cinema": Category(140, seated=True),
    "Clothing": Category(10),
    "Department store": Category(19),
    "Electronics": Category(12),
    "Food court": Category(27, seated=True),
    "Gifts": Category(5),
    "Hairdresser": Category(38, seated=True),
    "Homeware": Category(11),
    "Jewellery": Category(6),
    "Optician": Category(12),
    "Pharmacy": Category(5),
    "Phones": Category(9),
    "Restaurant": Category(62, seated=True),
    "Shoes": Category(9),
    "Sports": Category(12),
    "Supermarket": Category(16),
    "Toys": Category(10),
}


class Unit(NamedTuple):
    name: str
    category: str | None  # None for a passage to the doors
    width: float  # metres of frontage, stretched so that the row fills its floor
    depth: float = 24


class Floor(NamedTuple):
    start: float  # where the walk begins and ends, in metres along the crescent
    end: float
    west: Unit  # the anchors that close the walk
    east: Unit
    street_side: list[Unit]
    park_side: list[Unit]


FLOORS = [
    Floor(
        0,
        220,
        Unit("Fullbasket Market", "Supermarket", 42, 38),
        Unit("Grand Meridian Stores", "Department store", 38, 42),
        [
            Unit("Crumb & Kettle", "Bakery", 11),
            Unit("Wellmead Pharmacy", "Pharmacy", 20),
            Unit("West", None, 8),
            Unit("Copper Cup", "Café", 14),
            Unit("Loom & Lantern", "Clothing", 30),
            Unit("Glintwork", "Jewellery", 10),
            Unit("Dewpetal", "Beauty", 16),
            Unit("Main", None, 12),
            Unit("Signal Nook", "Phones", 12),
            Unit("Stridewell", "Shoes", 22),
            Unit("Northloft", "Clothing", 36),
            Unit("Ribbon Drawer", "Gifts", 12),
        ],
        [
            Unit("Clearbrook Optics", "Optician", 14, 19),
            Unit("Hearth & Hamper", "Homeware", 30, 30),
            Unit("Paper Heron", "Gifts", 10, 19),
            Unit("Velvet Thistle", "Clothing", 26, 27),
            Unit("Amberglow", "Beauty", 14, 27),
            Unit("Atrium Beans", "Café", 13, 33),
            Unit("Denim Wharf", "Clothing", 22, 33),
            Unit("Second Sole", "Shoes", 16, 24),
            Unit("Car park", None, 8),
            Unit("Pretzel Perch", "Bakery", 9, 18),
            Unit("Tidy Tresses", "Hairdresser", 13, 18),
            Unit("Ochre Row", "Clothing", 28, 29),
        ],
    ),
    Floor(
        0,
        220,
        Unit("Voltwright", "Electronics", 42, 38),
        Unit("Ridgeline Outfitting", "Sports", 38, 42),
        [
            Unit("Pixel Burrow", "Electronics", 18),
            Unit("Tumbletop Toys", "Toys", 28),
            Unit("Little Acorn Wear", "Clothing", 20),
            Unit("Laceloft", "Shoes", 16),
            Unit("Silver Wren", "Jewellery", 11),
            Unit("Plumline", "Clothing", 30),
            Unit("Mossbalm", "Beauty", 12),
            Unit("Slate & Stitch", "Clothing", 24),
            Unit("Fleetpace", "Sports", 22),
            Unit("Copper Cup", "Café", 14),
        ],
        [
            Unit("Dial Tone Depot", "Phones", 14, 19),
            Unit("Inkwell Attic", "Books", 30, 30),
            Unit("Wick & Wicker", "Gifts", 10, 19),
            Unit("Linen Meadow", "Homeware", 26, 27),
            Unit("Harbour Knit", "Clothing", 14, 27),
            Unit("Saffron Hem", "Clothing", 35, 33),
            Unit("Heel Harbour", "Shoes", 24, 24),
            Unit("Framefield", "Optician", 22, 18),
            Unit("Pot & Pantry", "Homeware", 28, 29),
        ],
    ),
    Floor(
        36,
        196,
        Unit("Skylight Food Hall", "Food court", 40, 30),
        Unit("Moonreel Cinema", "Cinema", 56, 42),
        [
            Unit("Noodle Lantern", "Restaurant", 24),
            Unit("Ember & Olive", "Restaurant", 28),
            Unit("Cloudberry Scoop", "Café", 14),
            Unit("Meeple Cellar", "Toys", 20),
            Unit("Tamarind Terrace", "Restaurant", 28),
        ],
        [
            Unit("Dog-Ear Comics", "Books", 22, 19),
            Unit("Fringe Theory", "Hairdresser", 18, 22),
            Unit("Soundhollow", "Electronics", 30, 30),
            Unit("Griddle Yard", "Restaurant", 28, 22),
        ],
    ),
]

OLD_TENANT = "Second Sole"
NEW_TENANT = ("Juniper Thread", "Clothing")
