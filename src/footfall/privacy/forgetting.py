"""`forget`: erase visitors everywhere, and keep them out."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import polars as pl

from footfall import progress
from footfall.analysis.stock import NEEDS_RETRAINING
from footfall.analysis.updating import update
from footfall.analysis.work import discard_work, locked
from footfall.errors import InputError
from footfall.io.paths import as_path, is_remote
from footfall.options import paths
from footfall.privacy.holdings import Holdings
from footfall.privacy.live import LiveEvents, databases
from footfall.privacy.people import person, readings
from footfall.privacy.scrubbing import check_writable, scrubbed
from footfall.store.absent import ERASED
from footfall.store.folders import ANALYSIS
from footfall.store.key import Hasher
from footfall.store.shield import Shield
from footfall.wording import listed

_Path = str | os.PathLike[str]
_OUTCOMES = {"outcome": pl.String, "ids": pl.Int64, "rows": pl.Int64, "events": pl.Int64}
FOUND, FORGOTTEN, UNKNOWN = "erased", "erased before", "unknown"


def forget(
    folder: _Path,
    *visitors: Any,
    database: _Path | None = None,
    also: _Path | Sequence[_Path] = (),
    rebuild: bool = True,
) -> pl.DataFrame:
    """Erase visitors, with their linked logins and devices, from an analysis or imported tables.

    A visitor is an id in any spelling or its hash, or a list of such. `also` names further folders.
    Returns outcome, ids, rows and events for each visitor in turn, and never an id.
    """
    lists = (it if isinstance(it, list | tuple | set | pl.Series) else [it] for it in visitors)
    if not (given := [each for ids in lists for each in ids]):
        raise InputError("Give the id of a visitor to forget.")
    folders = list({_real(it): it for it in map(as_path, [folder, *paths(also)])}.values())
    outcomes = erase(folders, given, database)
    for each in folders:
        if others := (holdings := Holdings(each)).others:
            progress.note(f"Your own files in {each} are as they were: {listed(others, most=5)}.")
        if holdings.index.get(NEEDS_RETRAINING):
            _rebuild(holdings, rebuild)
    return outcomes


def erase(
    folders: Sequence[Path], given: Sequence[Any], database: _Path | None, wait: float = 60
) -> pl.DataFrame:
    """The quick part. No folder changes until all are ready and the databases are done with.

    In the other order, a second try would no longer find the links to the events.
    """
    with ExitStack() as stack:
        for folder in folders:
            if not folder.exists():
                ANALYSIS.read_index(folder)  # so that a mistyped name leaves nothing behind
            stack.enter_context(locked(folder, wait))
        held = list(map(Holdings, folders))
        for folder in folders:
            check_writable(folder)
            discard_work(folder)
        key = held[0].key
        live = stack.enter_context(databases(folders, database, key))
        links = pl.concat(_links(each, key) for each in held)
        scopes = [each.theirs.scope for each in live] + [each.key.scope for each in held]
        ways = readings(given, key, scopes)
        people = [person(own, links) for own in ways]
        everyone, rows = set[str]().union(*people), Counter[str]()
        before = Shield.of(folders[0]).absent(ERASED)
        for holdings in held:
            own = set(holdings.key.from_scope(pl.Series(list(everyone)), key.scope))
            theirs = holdings.rows_of(own)
            for found in theirs.values():
                rows.update(key.from_scope(holdings.hashes(found["visitor"]), holdings.key.scope))
            stack.enter_context(scrubbed(holdings, own, theirs))
        outcomes = [
            _outcome(own, len(own - way) + 1, rows, live, before)
            for own, way in zip(people, ways, strict=True)
        ]
        for each in live:
            each.erase(everyone)
        _tell_of_a_missing_database(held, live)
    return pl.DataFrame(outcomes, _OUTCOMES, orient="row")


def _links(holdings: Holdings, key: Hasher) -> pl.DataFrame:
    return pl.DataFrame([key.from_scope(ids, holdings.key.scope) for ids in holdings.links()])


def _outcome(
    hashes: set[str], ids: int, rows: Counter[str], live: list[LiveEvents], before: frozenset[str]
) -> tuple[str, int, int, int]:
    stored, events = sum(rows[each] for each in hashes), sum(len(it.of(hashes)) for it in live)
    outcome = FOUND if stored or events else FORGOTTEN if hashes <= before else UNKNOWN
    return outcome, ids, stored, events


def _real(folder: Path) -> str:
    return str(folder if is_remote(folder) else folder.resolve())


def _tell_of_a_missing_database(held: Sequence[Holdings], live: Sequence[LiveEvents]) -> None:
    known = [None, *(each.database.identity for each in live)]
    for each in held:
        if (each.index.get("live") or {}).get("database") not in known:
            progress.note(
                f"{each.folder} was analysed with an event database that was not given. Its "
                "server erases their events when it next loads the folder, or add --database."
            )


def _rebuild(holdings: Holdings, is_wanted: bool) -> None:
    """They are erased whatever happens here, so a failure is only noted."""
    folder, problem = holdings.folder, "Run footfall update on it."
    if not holdings.history.is_whole:
        problem = "It lacks the history to work them out again, so run footfall analyze."
    elif is_wanted:
        try:
            update(folder, retrain=True)
            return
        except InputError as failure:
            problem = str(failure)
    progress.note(f"Totals and models in {folder} still count the erased. {problem}")
