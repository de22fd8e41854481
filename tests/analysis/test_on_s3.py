"""An analysis on S3 is the one on disk, also after days are added to it."""

import logging

import polars as pl
from helpers import dated, steady

import footfall
from footfall.io.paths import as_path, files_below, put


def test_analysing_and_updating(bucket, tmp_path, without_models, same_tables, caplog):
    """The second file's one date could be read either way round."""
    caplog.set_level(logging.INFO, "footfall")
    days = {"early/log.csv": steady(10), "late/log.csv": steady(1, first=29)}
    results = []
    for root in (tmp_path, as_path(bucket)):
        for name, rows in days.items():
            (root / name).parent.mkdir()
            with put(root / name) as file:
                dated(*rows).write_csv(file, datetime_format="%d/%m/%Y %H:%M")
        (root / "early/footfall.toml").write_text('timezone = "Asia/Seoul"')
        for _ in range(2):
            footfall.analyze(f"{root}/early", out=f"{root}/out", hash_scope="mall")
        footfall.update(f"{root}/out", f"{root}/late")
        results.append(analysis := footfall.Analysis(f"{root}/out"))
        assert len(files_below(root)) == len(analysis.manifest["files"]) + 4
    same_tables(*results)
    assert results[1].manifest["timezone"] == "Asia/Seoul" and "Resuming" not in caplog.text
    assert results[1]["visits"].select(pl.col("start").max().dt.month()).item() == 2
