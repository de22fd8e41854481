"""Searches in Squid's access.log, in its native layout."""

from functools import partial
from urllib.parse import unquote_plus

import polars as pl

from footfall import progress
from footfall.io.formats.export import ORIGIN, Export, Tables
from footfall.io.formats.fields import each_distinct, from_epoch
from footfall.wording import counted

_LINE = r"^\d{9,10}\.\d{3} +-?\d+ \S+ \S+/\d+ \d+ \S+ \S+ \S+ \S+/\S+ \S"
_FIELDS = {"ended": 0, "took": 1, "address": 2, "method": 5, "url": 6}
_MAC = r" ((?:[0-9a-f]{2}:){5}[0-9a-f]{2})$"  # from %>eui, put at the line's end
# The site and path of a page of results, and the parameter that holds its query.
_RESULT_PAGES = {
    r"duckduckgo\.com/(?:html/?|lite/?)?": "q",
    r"yahoo\.[a-z.]+/search[^?]*": "p",
    r"baidu\.com/s": "wd|word",
    r"amazon\.[a-z.]+/s(?:/[^?]*)?": "k|field-keywords",
    r"ebay\.[a-z.]+/sch/[^?]*": "_nkw",
    r"youtube\.com/results": "search_query",
    r"[^/?]+/(?:[^?]*/)?(?:catalog)?search[^?]*": "q|query|text|keywords?|(?:search_?)?term",
}
_WHILE_TYPING = r"(?i)^[^?]*(?:complete|suggest|typeahead)"
_STRIPPED, _ENCRYPTED = "query string stripped", "encrypted, so only its site is known"


def read(export: Export) -> Tables:
    rows = export.parsed(partial(_searches, export))
    if stripped := export.not_used[_STRIPPED]:
        progress.note(
            f"The query strings of {counted(stripped, 'request')} in {export.files[0]} are "
            "stripped, so their searches cannot be read. Set strip_query_terms off in squid.conf."
        )
    if rows.is_empty() and export.not_used[_ENCRYPTED]:
        progress.note("Squid logs only the site of an HTTPS request, and not what was searched.")
    return {"searches": rows.with_columns(each_distinct(rows["query"], unquote_plus))}


def _searches(export: Export, lines: pl.DataFrame) -> pl.DataFrame:
    text, url = pl.col("text"), pl.col("url")
    lines = export.readable(
        lines, ~text.str.contains(_LINE), "this is no line of Squid's native log format"
    )
    reasons = {
        _ENCRYPTED: text.str.contains(" CONNECT ", literal=True),
        _STRIPPED: text.str.contains("? ", literal=True),
        "not a search": ~text.str.contains(r" GET \S+\?"),
    }
    lines = export.without(lines, reasons.items())
    lines = lines.with_columns(cells=text.str.replace(" +", " ").str.split(" "))
    rows = lines.with_columns(
        **{name: pl.col("cells").list.get(n, null_on_oob=True) for name, n in _FIELDS.items()}
    )
    # Finding a page is much quicker than taking its parameter out, so that is done first.
    pages = []
    for page, names in _RESULT_PAGES.items():
        is_page = url.str.contains(rf"(?i)^https?://(?:[^/?]*\.)?{page}\?")
        asked = pl.when(is_page).then(url).str.extract(rf"(?i)[?&](?:{names})=[^&#]+", 0)
        pages.append(asked.str.splitn("=", 2).struct[1])
    # The line is written when the answer ends.
    began = pl.col("ended").cast(pl.Float64, strict=False) - (
        pl.col("took").cast(pl.Float64, strict=False).clip(0) / 1000
    )
    rows = rows.with_columns(query=pl.coalesce(pages), time=from_epoch(began))
    is_other = pl.col("query").is_null() | url.str.contains(_WHILE_TYPING)
    rows = export.timed(export.without(rows, [("not a search", is_other)]), "time")
    device = text.str.extract(_MAC).replace("00:00:00:00:00:00", None)
    # Copied, since a slice of a line would keep the whole block in memory.
    copied = (pl.col(name) + "" for name in ("address", "query"))
    return rows.select(*ORIGIN, "time", *copied, visitor=device)
