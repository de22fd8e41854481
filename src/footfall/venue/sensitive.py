"""Homes, clinics and places of worship: never named in a report, nor suggested to a stranger."""

import polars as pl

_HEALTH = (
    r"clinics?|hospitals?|medical|doctors?|dentists?|dental|physicians?|emergency room|"
    r"urgent care|health ?(care|cent(er|re))|hospice|rehab\w*|psych\w+|therap\w+|physiotherap\w+|"
    r"maternity (ward|hospital)|nursing home|social facility|family planning|chiropract\w+"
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
_ANY = rf"\b({_HEALTH}|{_WORSHIP}|{_HOMES})\b"


def is_sensitive(has_outline: pl.Series) -> pl.Expr:
    """The places table's own `sensitive` column decides; else the category; else the name."""
    label = pl.coalesce("category", "name", "place").str.to_lowercase()
    plain = label.str.replace_all(r"[_\s]+", " ")
    is_home = plain.str.contains(_BARE_HOMES) & ~has_outline
    # A name such as "Dental Clinic" tells, even where the category is just "Services".
    by_name = pl.col("name").str.contains(r"(?i)\b(clinic|hospital|dentist|mosque|synagogue)\b")
    return pl.col("sensitive").fill_null(
        plain.str.contains(_ANY) | is_home | by_name.fill_null(False)
    )
