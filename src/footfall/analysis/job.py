"""`analyze`: run all that the tables allow, and write the folder."""

import os
import tempfile
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from typing import Any

import polars as pl

from footfall import progress, traffic
from footfall.analysis.advice import further_tables
from footfall.analysis.app_only import activity_of, has_places, tables_of_an_app
from footfall.analysis.feedback import add_live_events
from footfall.analysis.folder import Analysis
from footfall.analysis.history import keep_history
from footfall.analysis.nextplace import analyse_next_place
from footfall.analysis.part import Part
from footfall.analysis.ranking import analyse_ranking
from footfall.analysis.recommendations import analyse_recommendations
from footfall.analysis.searches import analyse_searches
from footfall.errors import InputError
from footfall.groups.parties.compare import party_tables, with_party_sizes
from footfall.groups.parties.find import coded_parties
from footfall.inputs import Inputs, gather_sources, read_inputs
from footfall.intent.profiles import profile_tables
from footfall.io.folder import read_settings
from footfall.io.sheet import Source
from footfall.nextplace.reading import clues_in
from footfall.options import AnalysisOptions, as_unicode
from footfall.report.page import render
from footfall.simulate import simulate
from footfall.store.folders import ANALYSIS
from footfall.store.shield import Shield
from footfall.tables import LOGS, SCHEMAS
from footfall.visits.activity import Activity

DEMO_VISITORS = 6000
_PARTS = (analyse_searches, analyse_recommendations, analyse_ranking, keep_history)


def analyze(source: Source, *, out: str | os.PathLike[str], **keywords: Any) -> Analysis:
    """Turn a log, or a folder of tables, into result tables, models and a report in `out`.

    The keywords are options, and any other input table by its name, such as `places`. `live` is
    a served folder or a database URL, whose events are analysed too.
    """
    live = keywords.pop("live", None)
    given = {name: keywords.pop(name, None) for name in SCHEMAS if name not in LOGS}
    chosen, folder = AnalysisOptions.of(keywords, read_settings(source)), Path(out)
    ANALYSIS.check_destination(folder)
    shield = Shield.for_job(source, folder, chosen, live)
    sources = tables_of_an_app(source, chosen) or gather_sources(source, {}, wanted=None)
    sources |= {name: table for name, table in given.items() if table is not None}
    inputs = read_inputs(sources, chosen, needs_zone=True, hasher=shield.hasher)
    fed_back = None if live is None else add_live_events(inputs, live, shield, folder)
    shield = shield.screen(inputs.tables.values())
    if not any(log.rows.height for log in inputs.logs):
        raise InputError("Every visitor in the log has been erased or opted out. Give a newer log.")
    activity = activity_of(inputs, chosen)
    parts = [make(inputs, activity, chosen) for make in _PARTS]
    parts.append(Part(facts=shield.facts, files=shield.files))
    profiles = profile_tables(activity, inputs.rows("visitors"))
    manifest = _manifest(inputs, activity, chosen) | {"name": chosen.name or _name(source)}
    manifest["live"] = fed_back
    clues = clues_in(inputs) if has_places(inputs) else None
    del inputs  # the log's rows are the largest thing in memory, and no longer needed
    tables = _results(activity) | profiles
    if clues is not None:
        parts.append(analyse_next_place(activity, clues, chosen))
    for part in parts:
        tables, manifest = tables | part.tables, manifest | part.facts
    manifest["tables"] = {name: table.height for name, table in tables.items()}
    with ANALYSIS.writing(folder, manifest) as draft:
        for done, (name, table) in enumerate(tables.items()):
            progress.step("Writing tables", done, len(tables))
            with (draft / f"{name}.parquet").open("wb") as file:
                table.write_parquet(file, compression_level=1)
        for name, content in (each for part in parts for each in part.files.items()):
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content)
        for name, model in (each for part in parts for each in part.models.items()):
            model.save(draft / "models" / name)
        (draft / "models").mkdir(exist_ok=True)
        progress.step("Writing the report")
        (draft / "report.html").write_text(render(activity, tables, manifest), encoding="utf-8")
    return Analysis(folder)


def demo(out: str | os.PathLike[str] = "footfall-demo") -> Analysis:
    """Simulate six weeks of a mall, and analyse them."""
    ANALYSIS.check_destination(Path(out))
    with tempfile.TemporaryDirectory(prefix="footfall-") as mall:
        simulate(mall, visitors=DEMO_VISITORS, format="parquet")
        return analyze(mall, out=out)


def _results(activity: Activity) -> dict[str, pl.DataFrame]:
    tables = {"visits": activity.visits, "stays": activity.stays, **traffic.all_tables(activity)}
    tables["sensor_coverage"] = activity.venue.coverage
    parties = coded_parties(activity)
    return tables | {
        "parties": activity.decoded(parties),
        **party_tables(with_party_sizes(activity, parties)),
    }


def _manifest(inputs: Inputs, activity: Activity, options: AnalysisOptions) -> dict[str, Any]:
    first, last = activity.decoded(pl.DataFrame({"time": activity.span}))["time"]
    is_dated = activity.calendar.is_dated
    return {
        "footfall_version": metadata.version("footfall"),
        "options": {name.rstrip("_"): value for name, value in asdict(options).items()},
        "rules": asdict(activity.rules),
        "timezone": inputs.clock.zone,
        "span": [time.isoformat() if is_dated else time for time in (first, last)],
        "randomised_share": inputs.randomised_share,
        "rows": {
            name: {"read": counts.read, "used": counts.used, "not_used": counts.not_used}
            for name, counts in activity.row_counts.items()
        },
        "advice": further_tables(activity),
    }


def _name(source: Source) -> str:
    if not isinstance(source, str | os.PathLike):
        return "Your venue"
    path = Path(source).resolve()
    stem = path.name if path.is_dir() else path.name.split(".")[0]
    return as_unicode(path.parent.name if stem.lower() in SCHEMAS else stem)
