"""What the server needs of each visitor's past: their rows as read, one visitor after another."""

import io

import polars as pl

from footfall import progress
from footfall.analysis.part import Part
from footfall.inputs import Inputs
from footfall.options import AnalysisOptions
from footfall.store.events import TABLE_OF
from footfall.tables import LOGS
from footfall.visits.activity import Activity

# The server unpacks one group of a log to reach one visitor.
_ROWS_A_GROUP = 4_096


def history_file(table: str) -> str:
    return f"history/{table}.parquet"


def keep_history(inputs: Inputs, activity: Activity, options: AnalysisOptions) -> Part:
    """Stays would not do: a live row may continue a visit, repeat a row or fall between two."""
    progress.step("Keeping visitors' histories")
    files = {}
    for name in (*TABLE_OF.values(), "links"):
        if (rows := inputs.rows(name)) is None:
            continue
        if name not in (*LOGS, "links"):
            rows = rows.sort("visitor", "time", maintain_order=True)
        packed = io.BytesIO()
        # As text, or the file would also list ids that have no row, an erased visitor's too.
        rows.lazy().with_columns(pl.col(pl.Enum).cast(pl.String)).sink_parquet(
            packed, compression_level=1, row_group_size=_ROWS_A_GROUP, statistics=False
        )
        files[history_file(name)] = packed.getvalue()
    return Part(files=files)
