"""The ranker beside "same as the last click" and a static order, on later clicks."""

import polars as pl
from _shared import mall, real

import footfall

E_SHOP = {"visitor": "session ID", "time": "year+month+day", "item": "page 1 (main category)"}


def show(title, source, **options):
    table = footfall.evaluate_ranking(source, **options).filter(pl.col("item").is_null())
    with pl.Config(float_precision=3, tbl_hide_dataframe_shape=True):
        print(title, table.drop("item"), sep="\n")


show("Simulated mall", mall("ranking", visitors=6000))
show("e-shop, August", real("e-shop") / "clicks.csv", column=E_SHOP, test_from="2008-08-01")
