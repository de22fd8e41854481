"""Commands about tracks, and who moves together."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import footfall
from footfall.cli.flags import Log, Out, Places, switch_flag, with_options, with_tables
from footfall.cli.terminal import deliver, say
from footfall.errors import InputError
from footfall.options import GroupOptions, TrackOptions, VisitOptions
from footfall.wording import listed

if TYPE_CHECKING:
    import polars as pl

commands = typer.Typer()


def _instead(flag: str, about: str) -> Any:
    return switch_flag(flag, f"Instead of the members: {about}")


@commands.command()
@with_options(VisitOptions)
@with_tables("places", "sensors", "visitors")
def parties(log: Log, out: Out = None, **given: Any) -> None:
    """List who came together. Lone visitors are left out."""
    deliver(lambda: footfall.find_parties(log, **given), out, log, *given.values())


@commands.command()
@with_options(GroupOptions)
def groups(
    log: Log,
    out: Out = None,
    places: Places = None,
    intervals: Annotated[bool, _instead("--intervals", "when each group was close.")] = False,
    communities: Annotated[bool, _instead("--communities", "overlapping groups merged.")] = False,
    sweep: Annotated[bool, _instead("--sweep", "how the result depends on thresholds.")] = False,
    calendar: Annotated[
        str | None,
        typer.Option(
            metavar="PATTERN",
            help="Groups on most days of YEAR/MONTH/DAY/WEEKDAY, such as '*/*/*/Sat'. "
            "'all' tries every pattern.",
        ),
    ] = None,
    min_match_ratio: Annotated[
        float, typer.Option(metavar="SHARE", help="Of a pattern's days, for --calendar.")
    ] = 0.7,
    min_shared: Annotated[
        int, typer.Option(metavar="1|2", help="Members that groups share, for --communities.")
    ] = 1,
    graphml: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the network of valid pairs.")
    ] = None,
    **options: Any,
) -> None:
    """Mine the exact groups that stay close. Thresholds left out are chosen and printed."""
    views = {
        "--intervals": intervals,
        "--communities": communities,
        "--sweep": sweep,
        "--calendar": calendar,
    }
    asked = [flag for flag, given in views.items() if given]
    if len(asked) > 1 or (graphml and (sweep or calendar)):
        raise InputError(f"{listed(asked + ['--graphml'] * bool(graphml))} do not go together.")
    if (min_shared != 1 and not communities) or (min_match_ratio != 0.7 and not calendar):
        raise InputError("--min-shared needs --communities, and --min-match-ratio --calendar.")
    if graphml is not None and graphml.suffix.lower() != ".graphml":
        raise InputError(f"--graphml {graphml}: end the name in .graphml.")

    def table() -> "pl.DataFrame":
        if sweep:
            return footfall.sweep_groups(log, places=places, **options)
        if calendar:
            return footfall.find_calendar_groups(
                log, pattern=calendar, min_match_ratio=min_match_ratio, places=places, **options
            )
        mined = footfall.mine_groups(log, places=places, **options)
        if graphml is not None:
            mined.write_graphml(graphml)
            say(f"Wrote {graphml}.")
        if communities:
            return mined.communities(min_shared)
        return mined.intervals if intervals else mined.members

    deliver(table, out, log, places)


@commands.command()
@with_options(TrackOptions)
def tracks(
    positions: Annotated[Path, typer.Argument(metavar="POSITIONS", help="A positions log.")],
    out: Out = None,
    **options: Any,
) -> None:
    """Smooth or simplify positions."""
    deliver(lambda: footfall.clean_tracks(positions, **options), out, positions)
