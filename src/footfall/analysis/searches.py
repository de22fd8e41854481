"""The part of an analysis that searches and labels allow."""

from pathlib import Path
from typing import TYPE_CHECKING

from footfall import progress
from footfall.analysis.folder import Analysis
from footfall.analysis.results import Results
from footfall.analysis.sample import Sample
from footfall.inputs import Inputs
from footfall.io.paths import put, scan_parquet
from footfall.options import AnalysisOptions
from footfall.visits.attendance import Attendance
from footfall.visits.counts import count_of

if TYPE_CHECKING:
    from footfall.semantics.matcher import Matcher


def analyse_searches(
    inputs: Inputs,
    activity: Attendance,
    sample: Sample,
    options: AnalysisOptions,
    earlier: Analysis | None,
    work: Path,
) -> tuple[Results, "Matcher | None"]:
    """`earlier` is an analysis whose model is to be used again, if it has one.

    The matcher has met the queries by the end, so next place need not match them again.
    """
    rows = (inputs.rows(name) for name in ("searches", "labels"))
    if not count_of(activity) or not any(table is not None and table.height for table in rows):
        return Results(facts={"searches": None}), None
    # Imported here, so that a log with no searches does not wait for the encoder's libraries.
    from footfall.intent.demand import Outcome, search_tables
    from footfall.intent.evaluate import cross_validate
    from footfall.intent.evidence import Evidence, Wishes
    from footfall.intent.features import ALL, MOVEMENT
    from footfall.intent.judge import has_usable_labels
    from footfall.intent.model import Intent

    wishes, results = Wishes(inputs, activity, options), Results()
    parts = (Evidence(wishes, each) for each in activity.parts() if each.counted_visits.height)
    if earlier is not None and earlier.manifest["searches"]:
        model, use_labels = Intent.load(earlier.folder), earlier.manifest["searches"]["labelled"]
    else:
        taught = Evidence(wishes, sample.activity)
        use_labels = has_usable_labels(taught)
        results.models["intent"] = model = Intent().fit_evidence(taught, use_labels)
        accuracy = cross_validate(taught, ["boosting"], [MOVEMENT, ALL], use_labels)
        if accuracy is not None:
            results.tables["intent_accuracy"] = accuracy
        if sample.is_everyone:
            parts = (each for each in [taught])  # whose features are worked out already
    progress.step("Judging intent")
    work.mkdir(exist_ok=True)
    files, outcomes = list[Path](), []
    for evidence in parts:
        verdicts = model.predict_evidence(evidence)
        outcomes.append(Outcome.of(evidence, verdicts))
        files.append(work / f"intent-{len(files)}.parquet")
        with put(files[-1]) as file:
            verdicts.write_parquet(file, compression="lz4")
    results.long["intent"] = (scan_parquet(each).collect() for each in files)
    found = Outcome.joined(outcomes)
    matcher = wishes.offer.matcher
    results.tables |= {
        **search_tables(wishes, activity, found),
        "shop_categories": matcher.shops,
    }
    results.facts["searches"] = {
        "encoder": matcher.encoder_name,
        "fallback": matcher.fallback,
        "labelled": use_labels,
        "stock_is_known": wishes.offer.knows_its_stock,
        "share_in_visits": found.placed_searches.height / max(1, wishes.searches.height),
    }
    return results, matcher
