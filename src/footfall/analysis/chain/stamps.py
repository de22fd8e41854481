"""Whether a venue needs analysing again."""

from contextlib import suppress
from dataclasses import asdict
from datetime import date
from pathlib import Path

from footfall.analysis.folder import Analysis
from footfall.analysis.job import Job, described
from footfall.analysis.work import VERSION, stamp_of
from footfall.errors import InputError
from footfall.io.optout import opt_out_lists
from footfall.io.sheet import Source
from footfall.options import AnalysisOptions
from footfall.store.scopes import paths_in
from footfall.store.shield import Shield


def stamp_of_venue(source: Source, job: Job, options: AnalysisOptions, shield: Shield) -> str:
    """Not of whom its folder has forgotten since: they are gone from it already."""
    lists = list(opt_out_lists(paths_in(source)))
    files = (lists, options.opt_out, options.taxonomy, options.category_links)
    return stamp_of(
        VERSION,
        {name: described(table) for name, table in job.tables.items()},
        [described(each) for each in files if each],
        asdict(options),
        shield.stamp if options.like else shield.facts,
        options.retention and date.today(),  # rows expire though no file changes
    )


def was_analysed_from(folder: Path, stamp: str) -> bool:
    with suppress(InputError):
        manifest = Analysis(folder).manifest
        if manifest.get("reading", {}).get("analysed_from") == stamp:
            return all((folder / f"{name}.parquet").exists() for name in manifest["tables"])
    return False
