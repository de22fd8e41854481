"""A few named kinds of visitor."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.inputs import gather_sources, read_inputs
from footfall.io.folder import read_settings
from footfall.io.ids import as_text, codes_among
from footfall.io.sheet import Source
from footfall.kernels import Floats, Ints, ints
from footfall.options import VisitOptions, parsed, whole_number
from footfall.tables import DAY, HOUR, MIN_VISITORS, SECOND
from footfall.visits.activity import Activity
from footfall.visits.attendance import Attendance, Question
from footfall.visits.counts import dwell_counts, dwell_figures, with_places_seen
from footfall.visits.find import build_activity
from footfall.visits.tally import tally

USUAL_PROFILES = 5
VISITORS_A_PROFILE = 10
_CATEGORIES = 6
_MOST_VALUES = 10  # an attribute with more is a name or an address, not a description
_SAMPLE = 20_000
_NOTABLE = 0.3  # standard deviations
# A profile's name is published, so identifiers and specially protected attributes stay out.
_PRIVATE = re.compile(
    r"(?i)\b(id|mac|name|race|union)\b|mail|phone|address|household|relig|faith|ethnic|racial|"
    r"nationalit|health|medic|disab|diagnos|pregnan|sexual|orientation|politic|crimin"
)
_ANSWERS = {"yes": "{}", "true": "{}", "no": "not {}", "false": "not {}"}


class _Trait(NamedTuple):
    values: pl.Series
    high: str  # what to call those who have much of it
    low: str | None = None
    weight: float = 1.0


def find_profiles(
    log: Source,
    *,
    count: int = USUAL_PROFILES,
    places: Source | None = None,
    sensors: Source | None = None,
    visitors: Source | None = None,
    **options: Any,
) -> pl.DataFrame:
    """visitor, profile: by how they visit, and by the columns of the visitors table."""
    count, chosen = (
        parsed("count", count, whole_number),
        VisitOptions.of(options, read_settings(log)),
    )
    sources = gather_sources(log, {"places": places, "sensors": sensors, "visitors": visitors})
    inputs = read_inputs(sources, chosen, needs_zone=True)
    tables = profile_tables(build_activity(inputs, chosen), inputs.rows("visitors"), count)
    if not tables:
        raise InputError(
            f"Profiles need at least {2 * VISITORS_A_PROFILE} visitors who differ, "
            "and a --count of 2 or more."
        )
    return tables["visitor_profiles"]


def profile_tables(
    activity: Attendance, attributes: pl.DataFrame | None, count: int = USUAL_PROFILES
) -> dict[str, pl.DataFrame]:
    progress.step("Finding profiles")
    habits = activity.measure(_habits)
    count = min(count, habits.height // VISITORS_A_PROFILE)
    traits = [
        *_visiting(habits),
        *_tastes(activity, habits),
        *_attributes(activity, habits, attributes),
    ]
    traits = [trait for trait in traits if trait.values.drop_nulls().n_unique() > 1]
    if count < 2 or not traits:
        return {}
    scores = np.empty((habits.height, len(traits)), np.float32)
    for column, trait in enumerate(traits):
        values = trait.values.cast(pl.Float64)
        standard = ((values - values.mean()) / values.std()).clip(-3, 3).fill_null(0).round(4)
        scores[:, column] = standard.to_numpy() * trait.weight
    cluster = _clusters(scores, count)
    names = _names(
        traits,
        [scores[cluster == each].mean(axis=0, dtype=float) for each in range(cluster.max() + 1)],
    )
    assigned = habits.select(
        "visitor", profile=pl.Series(names, dtype=pl.Enum(names)).gather(cluster)
    )
    profiled = activity.joined(assigned)
    profiled.prepare([(_counts,), (_dwells,)])
    dwells = dwell_figures(profiled.measure(_dwells), "profile")
    summary = profiled.measure(_counts).join(dwells, on="profile", how="left")
    summary = summary.select(
        pl.col("profile").cast(pl.String),
        pl.col("visitors", "visits").cast(pl.UInt32),
        "dwell_median",
        share=pl.col("visitors") / habits.height,
    )
    return {
        "visitor_profiles": activity.decoded(assigned),
        "profiles": summary.sort("visitors", "profile", descending=[True, False]),
    }


def _counts(activity: Activity) -> pl.DataFrame:
    return tally(activity.counted_visits, "profile")


def _dwells(activity: Activity) -> pl.DataFrame:
    return dwell_counts(activity.counted_visits, "profile")


def _habits(activity: Activity) -> pl.DataFrame:
    hour = pl.when(pl.col("day").is_not_null()).then(pl.col("wall") % DAY / HOUR)
    return (
        with_places_seen(activity)
        .with_columns(weekend=pl.col("day").dt.weekday() > 5, hour=hour)
        .group_by("visitor", maintain_order=True)
        .agg(pl.median("dwell"), pl.mean("places", "weekend", "hour"), visits_made=pl.len())
        .with_columns(pl.exclude("visitor").cast(pl.Float32))
    )


def _visiting(habits: pl.DataFrame) -> Iterator[_Trait]:
    yield _Trait(habits["visits_made"].log(), "regulars", weight=1.3)
    yield _Trait(habits["dwell"].log1p(), "long visits", "short visits")
    yield _Trait(habits["places"].log1p(), "many stops", "few stops")
    yield _Trait(habits["weekend"], "weekends", "weekdays")
    yield _Trait(habits["hour"], "late in the day", "early in the day")


def _category_shares(activity: Activity) -> pl.DataFrame:
    """visitor, category, and as `dwell` the share of their time there."""
    public = activity.venue.places.select(
        pl.when(~pl.col("sensitive")).then("category")
    ).to_series()
    public = public.cast(pl.Enum(public.drop_nulls().unique().sort()))
    stays = activity.counted_stays
    micros = (pl.col("dwell").fill_null(1) * SECOND).cast(pl.Int64)
    stays = stays.select("visitor", micros, category=public.gather(stays["place"]))
    shares = stays.group_by("visitor", "category").agg(pl.col("dwell").sum())
    share = (pl.col("dwell") / pl.col("dwell").sum().over("visitor")).cast(pl.Float32)
    return shares.with_columns(share).drop_nulls()


MEASURES: list[Question] = [(_category_shares,), (_habits,)]


def _tastes(activity: Attendance, habits: pl.DataFrame) -> Iterator[_Trait]:
    shares = activity.measure(_category_shares)
    totals = shares.group_by("category").agg(
        pl.col("dwell").cast(pl.Float64).sum().round(3), pl.len()
    )
    main = totals.filter(pl.col("len") >= MIN_VISITORS).sort("dwell", "category", descending=True)
    for category in main["category"].head(_CATEGORIES):
        own = habits.select("visitor").join(
            shares.filter(category=category), "visitor", how="left", maintain_order="left"
        )
        yield _Trait(own["dwell"].fill_null(0), category, weight=0.7)


def describing(table: pl.DataFrame) -> pl.DataFrame:
    """The visitors table without the columns that no profile could use, such as names."""

    def is_of_use(column: pl.Series) -> bool:
        text = as_text(column).drop_nulls().str.strip_chars()
        is_numeric = 2 * text.cast(pl.Float64, strict=False).count() > len(text)
        is_private = _PRIVATE.search(column.name.replace("_", " "))
        return not is_private and (is_numeric or text.n_unique() <= 2 * _MOST_VALUES)

    return table.select(it for it in table if it.name in ("visitor", "staff") or is_of_use(it))


def _attributes(
    activity: Attendance, habits: pl.DataFrame, table: pl.DataFrame | None
) -> Iterator[_Trait]:
    if table is None:
        return
    table = table.with_columns(codes_among(table["visitor"], activity.visitor_ids)).unique(
        "visitor", keep="first"
    )
    table = habits.select("visitor").join(table, "visitor", how="left", maintain_order="left")
    for column in table.drop("visitor", "staff", strict=False):
        text, name = as_text(column).str.strip_chars(), column.name.replace("_", " ")
        if _PRIVATE.search(name):
            continue
        counts = text.drop_nulls().value_counts(name="visitors with it").sort(column.name).rows()
        if len(counts) <= _MOST_VALUES:
            for value, visitors in counts:
                if visitors >= MIN_VISITORS:
                    called = _ANSWERS.get(value.lower(), "{} {}").format(name, value)
                    yield _Trait(text == value, called, weight=0.8 / len(counts) ** 0.5)
        elif (
            2 * (numbers := text.cast(pl.Float64, strict=False)).count()
            > text.count()
            > 2 * len(counts)
        ):
            yield _Trait(numbers.rank(), f"high {name}", f"low {name}", weight=0.8)


def _clusters(scores: Floats, count: int) -> Ints:
    """k-means, the best of a few starts. Sorting first keeps the ids' order out of the result."""
    from scipy.cluster.vq import kmeans2, vq

    along = scores @ np.sqrt(np.arange(2, scores.shape[1] + 2, dtype=scores.dtype))
    sample = scores[np.argsort(along)[:: 1 + len(scores) // _SAMPLE]]
    count = min(count, len(np.unique(sample, axis=0)))
    sample = sample.astype(np.float64)
    with warnings.catch_warnings(action="ignore"):  # of a start that leaves a cluster empty
        tries = [kmeans2(sample, count, iter=20, minit="++", rng=seed)[0] for seed in range(5)]
    centres = min(tries, key=lambda centres: (vq(sample, centres)[1] ** 2).sum())
    return ints(pl.Series(vq(scores, centres.astype(scores.dtype))[0]).rank("dense")) - 1


def _names(traits: list[_Trait], centres: list[Floats]) -> list[str]:
    """The two traits that stand out most, and more where two profiles would share a name."""
    names: list[str] = []
    for centre in centres:
        strongest = [
            n for n in np.argsort(-np.abs(centre)) if abs(centre[n]) >= _NOTABLE * traits[n].weight
        ]
        words = list(
            filter(None, (traits[n].high if centre[n] > 0 else traits[n].low for n in strongest))
        )
        options = [", ".join(words[:size]) or "typical" for size in (2, 3, 4)]
        options = [
            text[0].upper() + text[1:] for text in (*options, f"{options[0]} {len(names) + 1}")
        ]
        names.append(next(name for name in options if name not in names))
    return names
