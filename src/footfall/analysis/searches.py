"""The part of an analysis that searches and labels allow."""

from footfall.analysis.part import Part
from footfall.inputs import Inputs
from footfall.options import AnalysisOptions
from footfall.visits.activity import Activity


def analyse_searches(inputs: Inputs, activity: Activity, options: AnalysisOptions) -> Part:
    rows = (inputs.rows(name) for name in ("searches", "labels"))
    if activity.counted_visits.is_empty() or not any(
        table is not None and table.height for table in rows
    ):
        return Part(facts={"searches": None})
    # Imported here, so that a log with no searches does not wait for the encoder's libraries.
    from footfall.intent.demand import Outcome, search_tables
    from footfall.intent.evaluate import cross_validate
    from footfall.intent.evidence import Evidence, Wishes
    from footfall.intent.features import ALL, MOVEMENT
    from footfall.intent.judge import has_usable_labels
    from footfall.intent.model import Intent

    evidence = Evidence(wishes := Wishes(inputs, activity, options), activity)
    use_labels = has_usable_labels(evidence)
    model = Intent().fit_evidence(evidence, use_labels)
    verdicts, matcher = model.predict_evidence(evidence), evidence.offer.matcher
    tables = {
        "intent": verdicts,
        **search_tables(wishes, activity, Outcome.of(evidence, verdicts)),
        "shop_categories": matcher.shops,
    }
    if (
        accuracy := cross_validate(evidence, ["boosting"], [MOVEMENT, ALL], use_labels)
    ) is not None:
        tables["intent_accuracy"] = accuracy
    facts = {
        "encoder": matcher.encoder_name,
        "fallback": matcher.fallback,
        "labelled": use_labels,
        "stock_is_known": evidence.offer.knows_its_stock,
        "share_in_visits": evidence.placed_searches.height / max(1, evidence.searches.height),
    }
    return Part(tables, {"searches": facts}, {"intent": model})
