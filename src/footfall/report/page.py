"""The report: one HTML file that needs no network."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from footfall.report import (
    contexts,
    definitions,
    headline,
    maps,
    models,
    movement,
    parties,
    places,
    plans,
    profiles,
    quality,
    searches,
    times,
)
from footfall.report.blocks import SHADES, Block, Section, shade
from footfall.report.canvas import WIDTH
from footfall.report.facts import Facts
from footfall.report.templating import templates_of
from footfall.tables import MIN_VISITORS
from footfall.visits.attendance import Attendance
from footfall.wording import day, duration


class _Part(NamedTuple):
    title: str
    makers: Sequence[Callable[[Facts], Iterable[Block]]]
    lead: Callable[[Facts], str] = lambda _: ""
    needs_places: bool = False

    def section(self, facts: Facts) -> Section:
        if self.needs_places and facts.is_of_an_app:
            return Section(self.title, [])
        blocks = [block for make in self.makers for block in make(facts)]
        return Section(self.title, blocks, self.lead(facts))


_FIGURES = (
    _Part(
        "Where people go",
        [plans.blocks, maps.blocks, places.rankings],
        places.lead,
        needs_places=True,
    ),
    _Part("When they come", [times.blocks], times.lead),
    _Part("How they move", [movement.blocks], movement.lead, needs_places=True),
    _Part("Who comes", [profiles.blocks, contexts.blocks, parties.blocks], parties.lead),
    _Part("What they look for", [searches.blocks], searches.lead),
    _Part("What can be foreseen", [models.blocks], models.lead),
    _Part("All places", [places.blocks], needs_places=True),
)
_ALWAYS = _Part("Data quality", [quality.blocks])


def render(
    activity: Attendance, tables: Mapping[str, pl.DataFrame], manifest: Mapping[str, Any]
) -> str:
    facts = Facts(activity, tables, manifest)
    has_figures = facts.summary["visitors"] >= MIN_VISITORS
    sections = [part.section(facts) for part in (*_FIGURES * has_figures, _ALWAYS)]
    too_few = f"The log has fewer than {MIN_VISITORS} visitors, so this report shows no figures."
    return drawn(
        sections,
        name=manifest["name"][:200],
        period=_period(facts),
        is_simulated=manifest["options"]["simulated"],
        tiles=list(headline.tiles(facts)) if has_figures else [],
        findings=[*headline.findings(facts), *searches.findings(facts)]
        if has_figures
        else [too_few],
        warnings=quality.warnings(facts),
        terms=list(definitions.terms(facts)),
        version=manifest["footfall_version"],
    )


def drawn(sections: list[Section], **others: Any) -> str:
    """`others` are what templates/page.html puts before and after the sections."""
    templates, script, digest = templates_of("footfall.report", "sort.js")
    templates.globals.update(shade=shade, shades=SHADES, width=WIDTH)
    filled = [section for section in sections if section.blocks]
    page = templates.get_template("page.html")
    return page.render(sections=filled, script=script, script_hash=digest, **others)


def _period(facts: Facts) -> str:
    if "daily" not in facts.tables:
        first, last = facts.manifest["span"]
        return f"A recording of {duration(last - first)}"
    days, zone = (
        dict.fromkeys(map(day, facts.tables["daily"]["day"][[0, -1]])),
        facts.manifest["timezone"],
    )
    return " to ".join(days) + (f" · {zone} time" if zone else "")
