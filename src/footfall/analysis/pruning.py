"""What must leave a history: those who asked to, rows past their retention, and stray times."""

import os
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import polars as pl

from footfall.analysis.stock import Stock
from footfall.errors import InputError
from footfall.io.clock import Clock
from footfall.io.strays import STRAY, check_span, kept_span
from footfall.options import AnalysisOptions
from footfall.store.database import UnavailableError, has_default_database, open_database, url_of
from footfall.store.shield import Shield
from footfall.tables import ALWAYS, DAY, LOGS, SCHEMAS, SECOND, YEAR

EXPIRED = "older than --retention"
_EVENTS = (*LOGS, "searches", "interactions", "labels")


def prune(stock: Stock, options: AnalysisOptions, shield: Shield, into: Path) -> Shield:
    """Returns a shield that also knows the ids that were linked to those left out."""
    history = stock.history
    shield = shield.widened(history.read("links"))
    ids = history.ids(() if shield.is_open else SCHEMAS)
    left_out = pl.DataFrame({"id": ids, "reason": shield.leaves_out(ids)}).drop_nulls()
    for (reason,), own in left_out.group_by("reason"):
        shield = shield.leaving_out(set(shield.hashes(own["id"])), reason)
        _account(stock, history.without(own["id"].to_list(), into), reason)
    for log in () if stock.clock.elapsed else history.logs:
        _remove_strays(stock, log, into)
    if options.retention is not None:
        _remove_expired(stock, expiry(options.retention, stock.clock), into)
    if not history.logs and not len(history.ids(["interactions"] * stock.is_of_an_app)):
        lost = {why for counts in stock.ledger.counts.values() for why in counts.not_used}
        raise InputError(
            "Every row is older than --retention. Give a newer log, or delete the analysis."
            if EXPIRED in lost
            else "Every visitor in the log has been erased or opted out. Give a newer log."
        )
    return shield


def expiry(retention: float, clock: Clock) -> int:
    """The time before which rows are too old."""
    if clock.elapsed:
        raise InputError("The log's times are plain seconds with no date. Leave --retention out.")
    # With no zone, the venue's wall clock is taken to be this machine's.
    now = time.time() + (time.localtime().tm_gmtoff if clock.zone is None else 0)
    return round((now - retention) * SECOND)


def expire_events(live: str | os.PathLike[str] | None, folder: Path, before: int) -> None:
    """In the database that was named, or else in one beside the folder."""
    if live is None and not has_default_database(folder):
        return
    with closing(open_database(url_of(live or folder, folder))) as database:
        try:
            database.expire(before)
        except UnavailableError as problem:
            raise InputError(f"Old live events cannot be deleted: {problem}. Try again.") from None


def _account(stock: Stock, removed: Counter[str], reason: str) -> None:
    for table, rows in removed.items():
        stock.ledger.count(table).drop(reason, rows)
        stock.change.has_removals = True


def _remove_strays(stock: Stock, log: str, into: Path) -> None:
    history = stock.history
    first, last = history.span(log)
    if last - first > YEAR:
        days = history.scan(log).group_by(pl.col("time") // DAY).len().collect(engine="streaming")
        first, last = kept_span(*days.get_columns())
        check_span(f"The {log} log", first, last)
        _account(stock, _keep_between(stock, [log], first, last, into), STRAY)


def _remove_expired(stock: Stock, before: int, into: Path) -> None:
    history = stock.history
    known = history.ids(_EVENTS)
    _account(stock, _keep_between(stock, list(_EVENTS), before, ALWAYS, into), EXPIRED)
    left = history.ids(_EVENTS).implode()
    gone = known.filter(~known.is_in(left)).implode()
    # What describes or links someone goes with their last row. Staff stay listed as such.
    unwanted = {"visitors": pl.col("visitor").is_in(gone)}
    if history.pieces("visitors") and "staff" in history.scan("visitors").collect_schema():
        unwanted["visitors"] &= ~pl.col("staff").fill_null(False)
    either = pl.col("id", "visitor")
    unwanted["links"] = pl.any_horizontal(either.is_in(gone)) & ~pl.any_horizontal(
        either.is_in(left)
    )
    _account(stock, history.remove(unwanted, lambda *_: True, into), EXPIRED)


def _keep_between(
    stock: Stock, tables: list[str], first: int, last: int, into: Path
) -> Counter[str]:
    def may_hold(table: str, piece: str) -> bool:
        beyond = (pl.col("first") < first) | (pl.col("last") > last)
        return table not in LOGS or stock.history.index(piece).filter(beyond).height > 0

    unwanted = dict.fromkeys(tables, ~pl.col("time").is_between(first, last))
    return stock.history.remove(unwanted, may_hold, into)
