"""Reading an export back, in the terms that the writers take."""

import polars as pl

import footfall
from footfall.io.ids import canonical

T0 = 1_772_445_600  # 2026-03-02 10:00 UTC
ANA, BO = "02:aa:00:00:00:01", "02:bb:00:00:00:02"


def saved(folder, text, name="export"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def rows_of(table, *columns):
    """Sorted rows, with seconds since T0 and MAC addresses as the simulator spells them."""
    keys = canonical(table["visitor"])
    spelled = keys.str.replace_all("(..)", "$1:").str.strip_suffix(":")
    table = table.with_columns(
        pl.col(pl.Datetime).dt.epoch("s") - T0,
        visitor=spelled.zip_with(keys.str.contains("^[0-9a-f]{12}$"), keys),
    )
    absent = (pl.lit(None).alias(name) for name in columns if name not in table.columns)
    return table.with_columns(absent).select(columns).sort(columns).rows()


def stays_in(source, **options):
    table = footfall.read_table(source, "presence", **{"timezone": "UTC"} | options)
    return rows_of(table, "visitor", "time", "end", "place")


def facts(source, table, **options):
    found = footfall.inspect(source, **options).filter(table=table)
    return dict(found.group_by("fact").agg(pl.col("value").str.join("; ")).rows())


def not_used(source, table="presence", **options):
    found = facts(source, table, **options).items()
    return {
        fact.removeprefix("not used: "): int(value.replace(",", ""))
        for fact, value in found
        if fact.startswith("not used: ")
    }


def imported(source, table, out, **options):
    footfall.import_tables(source, out=out, keep_ids=True, **options)
    return pl.read_parquet(out / f"{table}.parquet")
