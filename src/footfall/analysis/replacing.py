"""What a new analysis owes to the one whose folder it takes."""

from dataclasses import replace
from pathlib import Path

from footfall import progress
from footfall.analysis.pruning import EXPIRED, expiry
from footfall.analysis.stock import Stock
from footfall.errors import InputError
from footfall.options import AnalysisOptions
from footfall.store.scopes import index_in
from footfall.tables import DAY, HOUR, SECOND

_LEEWAY = 15 * HOUR  # more than another time zone moves a log, and less than a day
_CLOSED = 3 * DAY  # for which a venue may have no rows


def with_its_retention(options: AnalysisOptions, folder: Path) -> AnalysisOptions:
    """Or one run without the option would bring back expired rows, and stop the server's expiry."""
    period = (index_in(folder) or {}).get("options", {}).get("retention")
    if period is None or options.retention is not None:
        return options
    progress.note(f"Keeping this folder's --retention {period * SECOND / DAY:g}d.")
    return replace(options, retention=period)


def refuse_to_lose_rows(stock: Stock, options: AnalysisOptions, folder: Path) -> None:
    """Exports may be deleted once an update has read them."""
    gathered = (index_in(folder) or {}).get("reading", {}).get("gathered")
    if gathered is None or (span := stock.span()) is None:
        return
    first, last = gathered
    if options.retention is not None and first < (due := expiry(options.retention, stock.clock)):
        if last < due:
            return
        # The first row that is left is not known. If the input had older ones, it reaches that far.
        had_older = any(EXPIRED in each.not_used for each in stock.ledger.counts.values())
        first = span[0] if had_older else due + _CLOSED
    if span[1] < last - _LEEWAY or span[0] > first + _LEEWAY:
        raise InputError(
            f"{folder} holds days that the input lacks, and may be their only copy. Add the input "
            f"with footfall update, or give another --out with --like {folder}."
        )
