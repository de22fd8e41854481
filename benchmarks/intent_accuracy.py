"""Intent on the simulated mall: accuracy by classifier and feature set, and the time it takes."""

import polars as pl
from _shared import best_of, mall

import footfall

folder = mall("quiet", visitors=6000, seed=100)
took, table = best_of(1, lambda: footfall.evaluate_intent(folder))
cell = pl.format("{} / {}", pl.col("accuracy").round(3), pl.col("auc").round(3))
with pl.Config(tbl_cols=-1, tbl_rows=-1, tbl_width_chars=120):
    print(table.with_columns(cell=cell).pivot("classifier", index="features", values="cell"))
print(f"Accuracy / AUC on {table['visits'][0]:,} labelled visits, in {took:.0f} s.")
took, verdicts = best_of(2, lambda: footfall.Intent().predict(folder))
print(f"Reading the mall and judging its {verdicts.height:,} visits takes {took:.1f} s.")
