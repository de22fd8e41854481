"""Homes, clinics and places of worship: never named in a report, nor suggested to a stranger."""

import polars as pl

_HEALTH = (
    r"clinics?|hospitals?|medical|doctors?|dentists?|dental|physicians?|emergency room|"
    r"urgent care|health ?(care|cent(er|re))|hospice|rehab\w*|psych\w+|therap\w+|physiotherap\w+|"
    r"maternity (ward|hospital)|nursing home|social facility|family planning|"
    r"fertility|surgery|chiropract\w+"
)
_WORSHIP = (
    r"church(es)?|mosques?|synagogues?|temples?|shrines?|chapels?|cathedrals?|worship|"
    r"gurdwaras?|monaster(y|ies)|convents?|prayer|spiritual|religious|kingdom hall"
)
_HOMES = (
    r"home .private|private home|(my|our) home|residen\w+|apartments?|condo\w*|dormitor\w+|"
    r"dorms?|duplex|housing|frat\w* house|sorority|assisted living|trailer park"
)
# Whole categories that are homes on a check-in service. "Home" is also a mall's department.
_BARE_HOMES = r"^((other - )?(homes?|houses?)|modern|victorian|craftsman|flat)$"
_NAMESAKES = r"\b(church|temple|chapel|hospital)('s| (street|road|lane|avenue|square|bar))\b"
_ANY = rf"\b({_HEALTH}|{_WORSHIP}|{_HOMES})\b"


def is_sensitive(has_outline: pl.Series) -> pl.Expr:
    """The places table's own `sensitive` column decides; else the category and the name do."""
    category, name = _plain(pl.col("category")), _plain(pl.coalesce("name", "place"))
    is_indoors = pl.lit(has_outline) | pl.col("floor").is_not_null()
    is_home = pl.coalesce(category, name).str.contains(_BARE_HOMES) & ~is_indoors
    by_category = category.str.contains(_ANY) | (category == "health")
    by_name = name.str.replace_all(_NAMESAKES, "").str.contains(_ANY)
    return pl.col("sensitive").fill_null(is_home | by_name | by_category.fill_null(False))


def has_sensitive_word(text: pl.Expr) -> pl.Expr:
    return _plain(text).str.contains(_ANY)


def _plain(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"[_\s]+", " ")
