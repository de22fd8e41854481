"""From a stock to all that its tables allow."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from footfall import progress, traffic
from footfall.analysis.advice import further_tables
from footfall.analysis.app_only import activity_of_an_app
from footfall.analysis.earlier import Earlier
from footfall.analysis.parting import Parting
from footfall.analysis.results import Results
from footfall.analysis.sample import Sample
from footfall.analysis.searches import analyse_searches
from footfall.analysis.stock import Stock
from footfall.analysis.work import VERSION
from footfall.analysis.workers import Workers
from footfall.groups.parties import compare
from footfall.groups.parties.find import coded_parties
from footfall.inputs import Inputs
from footfall.intent import profiles
from footfall.options import AnalysisOptions
from footfall.semantics.settings import portable
from footfall.tables import SCHEMAS
from footfall.traffic.suite import measures
from footfall.visits.attendance import Attendance
from footfall.visits.events import with_visits

if TYPE_CHECKING:
    from footfall.semantics.matcher import Matcher


def build(
    stock: Stock, options: AnalysisOptions, workers: Workers, work: Path, earlier: Earlier | None
) -> tuple[Attendance, Results]:
    inputs, results = Inputs(stock.tables(), stock.venue(), stock.clock), Results()
    activity: Attendance
    roster = settled = None
    if stock.history.logs:
        parting = Parting(stock, inputs, options)
        if earlier and earlier.analysis.manifest["rules"] != asdict(parting.terms.rules):
            progress.note("The new rows change the default rules, so all is worked out again.")
            earlier = None
        if earlier is not None and (stretch := earlier.stretch(parting)) is not None:
            activity = parting.visits(workers, work, earlier.reuse(stretch))
            settled = earlier.settled(stretch, activity)
        else:
            activity = parting.visits(workers, work, None)
        roster, results.linked = parting.roster, parting.files
    else:
        activity = activity_of_an_app(inputs, options)
    parties = coded_parties(activity, settled)
    activity = compare.with_party_sizes(activity, parties)
    activity.prepare([*measures(activity), *compare.MEASURES, *profiles.MEASURES])
    results.long["visits"] = (part.visits for part in activity.parts())
    results.long["stays"] = (part.stays for part in activity.parts())
    results.tables |= {
        **traffic.all_tables(activity),
        "sensor_coverage": activity.venue.coverage,
        "parties": activity.decoded(parties),
        **compare.party_tables(activity),
        **profiles.profile_tables(activity, inputs.rows("visitors")),
    }
    sample = Sample(activity, roster, inputs)
    taught = None if earlier is None else earlier.analysis
    searches, matcher = analyse_searches(inputs, activity, sample, options, taught, work)
    results.add(searches)
    if earlier is None:
        results.add(
            _models(inputs, activity, sample, options, matcher, has_places=roster is not None)
        )
    else:
        results.add(earlier.models())
        if "interactions" in inputs.tables:  # for its account of those that do not count
            table = inputs.tables["interactions"]
            table.rows = table.rows.select("visitor", "time")
            with_visits("interactions", inputs, activity)
    results.facts = _facts(stock, activity, options) | results.facts
    return activity, results


def _models(
    inputs: Inputs,
    activity: Attendance,
    sample: Sample,
    options: AnalysisOptions,
    matcher: "Matcher | None",
    has_places: bool,
) -> Results:
    # Imported here, so that an update does not wait for them.
    from footfall.analysis.nextplace import analyse_next_place
    from footfall.analysis.ranking import analyse_ranking
    from footfall.analysis.recommendations import analyse_recommendations
    from footfall.nextplace.reading import clues_in

    results = Results(facts={"trained_until": _span(activity)[1], "trained_on_share": sample.share})
    results.add(analyse_recommendations(inputs, activity, sample, options))
    results.add(analyse_ranking(inputs, activity, sample, options))
    if has_places:
        results.add(analyse_next_place(sample.activity, clues_in(inputs), options, matcher))
    return results


def _facts(stock: Stock, activity: Attendance, options: AnalysisOptions) -> dict[str, Any]:
    counts = stock.ledger.counts | activity.row_counts
    chosen = asdict(options) | portable(options)
    return {
        "footfall_version": VERSION,
        "options": {name.rstrip("_"): value for name, value in chosen.items()},
        "rules": asdict(activity.rules),
        "timezone": stock.clock.zone,
        "span": _span(activity),
        "randomised_share": stock.ledger.randomised_share,
        "rows": {
            name: {"read": each.read, "used": each.used, "not_used": each.not_used}
            for name in SCHEMAS
            if (each := counts.get(name))
        },
        "advice": further_tables(activity),
        "live": stock.ledger.live,
        "reading": asdict(stock.ledger),
    }


def _span(activity: Attendance) -> list[Any]:
    times = activity.decoded(pl.DataFrame({"time": activity.span}))["time"]
    return [time.isoformat() if activity.calendar.is_dated else time for time in times]
