"""Visits, stays and every traffic table, against Polars only reading and sorting the file."""

import polars as pl
from _shared import DATA, in_own_process, mall

ROWS = 10_000_000

folder = mall("large", visitors=80_000, tables=["presence"])
files = {name: DATA / name for name in ("presence.parquet", "presence.csv", "numbers.parquet")}
if not all(path.exists() for path in files.values()):
    log = pl.read_parquet(folder / "presence").head(ROWS).sort("time")
    log.write_parquet(files["presence.parquet"])
    log.write_csv(files["presence.csv"], datetime_format="%Y-%m-%dT%H:%M:%S%:z")
    # Whole numbers throughout: the file that Polars reads and sorts fastest.
    as_numbers = pl.col("visitor").rank("dense"), pl.col("time", "end").dt.epoch("s")
    log.with_columns(as_numbers).write_parquet(files["numbers.parquet"])

tables = f"places='{folder}/places.geojson', sensors='{folder}/sensors.parquet'"
options = f"{tables}, timezone='Europe/Berlin'"
# Imports and cached kernels are loaded by a small run first, as Polars' import is not timed.
setup = (
    "import footfall, polars as pl\n"
    f"small = pl.read_parquet('{files['presence.parquet']}', n_rows=5000)\n"
    f"footfall.traffic.all_tables(footfall.find_visits(small, {options}))"
)
print("file              polars  footfall  ratio  peak GB")
for name, path in files.items():
    read = f"pl.read_{path.suffix[1:]}('{path}')"
    floor, _ = in_own_process("import polars as pl", f"{read}.sort('visitor', 'time')")
    work = f"footfall.traffic.all_tables(footfall.find_visits('{path}', {options}))"
    ours, peak = in_own_process(setup, work)
    print(f"{name:17} {floor:5.1f}s {ours:8.1f}s {ours / floor:6.1f} {peak:8.1f}")
