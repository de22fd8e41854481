import numpy as np
import polars as pl
import pytest

from footfall import InputError, Ranking


def columns(clicks, **options):
    return [column.name for column in Ranking().fit(clicks, **options).live.recipe.columns]


@pytest.fixture(scope="module")
def described(clicks):
    """With a product in each carousel, that product's colour, and a fair column that varies."""
    rng = np.random.default_rng(1)
    product = pl.col("item") + pl.Series(rng.integers(0, 9, clicks.height)).cast(str)
    weather = pl.Series(rng.choice(["sun", "rain"], clicks.height, p=[0.97, 0.03]))
    return clicks.with_columns(
        code=product,
        colour=product.rank("dense") % 5,
        is_travel=pl.col("item").is_in(["flights", "hotels"]),
        weather=weather,
        request=pl.int_range(pl.len()).cast(str) + "r",
    )


def test_columns_that_describe_the_item_are_left_out(described, caplog):
    with caplog.at_level("INFO", "footfall"):
        assert columns(described) == ["device", "weather", "request"]
    assert "'code', 'colour' and 'is_travel'" in caplog.text


def test_named_columns_are_used_with_a_warning(described, caplog):
    with caplog.at_level("INFO", "footfall"):
        assert columns(described, context=["CODE", "weather,device"]) == [
            "code",
            "weather",
            "device",
        ]
    assert "give the item away: 'code'" in caplog.text
    assert columns(described, context="none") == []
    with pytest.raises(InputError, match="Did you mean 'colour'"):
        columns(described, context="color")


def test_what_is_known_beforehand_may_settle_the_item(clicks):
    by_club = clicks.with_columns(item="device", club="device").drop("device")
    assert columns(by_club) == ["club"]
    assert columns(clicks.select("visitor", "time", "item", screen="item")) == ["screen"]


def test_amounts_are_sorted_into_bands(clicks):
    km = np.random.default_rng(2).uniform(0, 10, clicks.height)
    far = pl.Series(km + np.random.default_rng(3).normal(0, 2, clicks.height) > 5)
    live = Ranking().fit(clicks.with_columns(km=km, item=far)).live
    assert [live.rank(None, {"km": km}, 0)[0][0] for km in (-3, "1.5", 99)] == [
        "false",
        "false",
        "true",
    ]


def test_a_column_may_have_a_name_that_other_tables_use(clicks):
    names = ["end", "dwell", "lat", "lon", "*"]
    odd = clicks.with_columns(clicks["device"].alias(name) for name in names)
    assert columns(odd) == ["device", *(name + "_" for name in names)]


def test_too_many_columns_are_refused(clicks):
    wide = clicks.with_columns(**{f"c{n}": "device" for n in range(40)})
    with pytest.raises(InputError, match="at most 40 context columns"):
        columns(wide)
