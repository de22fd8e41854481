"""Numbers and yes-or-no values as people write them."""

import math
from typing import cast

import polars as pl

from footfall.errors import InputError
from footfall.io.habits import Habits

# What exports and spreadsheets put where they have no value.
_PLACEHOLDERS = ["", "-", "n/a", "na", "nan", "nat", "null", "none", "#n/a", "\\n"]
_YES = ["yes", "y", "true", "t", "1", "1.0", "x"]
_NO = ["no", "n", "false", "f", "0", "0.0"]
_GROUPED = r"^[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+({1}\d+)?$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_GLANCE = 1000  # cells, enough to tell later files which mark this one had


class AmbiguousError(InputError):
    """A column that reads two ways. The reader adds the file and the row."""

    def __init__(self, cells: pl.Series, problem: str) -> None:
        super().__init__(problem)
        self.row = int(cells.fill_null(False).arg_max() or 0)


def extremes(numbers: pl.Series) -> tuple[float, float]:
    """The lowest and the highest, or NaN. Most checks need no more than these."""
    low, high = (cast(float | None, value) for value in (numbers.min(), numbers.max()))
    return (math.nan, math.nan) if low is None or high is None else (low, high)


def tidy(cells: pl.Series) -> pl.Series:
    return cells.str.normalize("NFKC").str.strip_chars(" \t\r\n\0\"'")


def is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return tidy(cells).str.to_lowercase().is_in(_PLACEHOLDERS).fill_null(True)
    return cells.is_nan().fill_null(True) if cells.dtype.is_float() else cells.is_null()


def parse_flags(cells: pl.Series) -> pl.Series:
    words = tidy(cells.cast(pl.String)).str.to_lowercase().str.strip_chars_end(".")
    meanings = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
    return words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def parse_numbers(
    cells: pl.Series,
    habits: Habits,
    *,
    decimal: str | None,
    likely: str | None = None,
    whole: bool = False,
) -> pl.Series:
    """Finite floats, null where a cell is none.

    `likely` is the decimal mark to assume where the values themselves leave it open. `whole`
    says that the column usually holds whole numbers, so that 1.234 may be over a thousand.
    """
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (
        (decimal or habits.earlier.get("decimal")) == "comma"
        or numbers.null_count() > cells.null_count()
        or (whole and (numbers != numbers.round()).any())
    ):
        text = _unspaced(cells)
        mark = decimal or _decimal_mark(text, habits, likely, whole)
        group, point = (r"\.", ",") if mark == "comma" else (",", r"\.")
        grouped = text.str.contains(_GROUPED.format(group, point)).fill_null(False)
        text = text.str.replace_all(group, "").zip_with(grouped, text)
        text = text.str.replace(",", ".") if mark == "comma" else text
        numbers = text.cast(pl.Float64, strict=False)
    elif cells.dtype == pl.String and (mark_seen := _proven_mark(cells.head(_GLANCE))):
        habits.earlier["decimal"] = mark_seen
    if math.isfinite(numbers.sum()):
        return numbers
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _unspaced(cells: pl.Series) -> pl.Series:
    return tidy(cells).str.replace("−", "-").str.replace_all(r"(\d)[ '’](\d{3})", "$1$2")


def _proven_mark(text: pl.Series) -> str | None:
    clear = text.filter(~text.str.contains(_EITHER))
    comma = clear.str.contains(r"^[-+]?([\d.]*,\d+([eE].*)?|\d{1,3}(\.\d{3}){2,})$").sum()
    point = clear.str.contains(r"^[-+]?([\d,]*\.\d+([eE].*)?|\d{1,3}(,\d{3}){2,})$").sum()
    return "comma" if comma > point else "point" if point else None


def _decimal_mark(text: pl.Series, habits: Habits, likely: str | None, whole: bool) -> str:
    if mark := habits.fixed.get("decimal") or _proven_mark(text):
        return habits.learn("decimal", mark) or mark
    either = text.str.contains(_EITHER)
    if not either.any():
        return "point"
    found = habits.look("decimal", lambda cells: _proven_mark(_unspaced(cells.cast(pl.String))))
    has_comma = (either & text.str.contains(",")).any()
    if mark := habits.learn("decimal", found) or habits.learn(
        "decimal", likely if has_comma else None
    ):
        return mark
    # 1.250 among 19 and 771, with nothing written as 1250, may well be a thousand and more.
    among_small_wholes = (
        whole and text.str.contains(r"^\d+$").any() and not text.str.contains(r"^\d{4,}$").any()
    )
    if has_comma or among_small_wholes:
        raise AmbiguousError(
            either,
            "could hold a decimal mark or a thousands mark. "
            "Say which mark is decimal with --decimal point or --decimal comma",
        )
    return habits.fix("decimal", "point")


def parse_clock_lengths(cells: pl.Series) -> pl.Series:
    """Seconds from H:MM:SS, as spreadsheets and controllers write a duration."""
    pattern = r"^(?:1899-12-3[01] )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)$"
    parts = tidy(cells).str.extract_groups(pattern).struct.unnest().cast(pl.Float64)
    return parts["1"] * 3600 + parts["2"] * 60 + parts["3"]
