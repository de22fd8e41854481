"""The sweep's command lines, and the shapes of input that each is run on."""

from typing import NamedTuple

from _shapes import MALLS, SHAPES

_LOGS = "presence positions"
_SEARCHED = f"{_LOGS} searches"
_SMALL, _UP_TO_USUAL, _MALLS = ("small",), ("small", "usual"), tuple(MALLS)
_NEXT = "{presence} --places {places}"


class Case(NamedTuple):
    line: str
    reads: str = ""
    shapes: tuple[str, ...] = tuple(SHAPES)
    after: str | None = None  # the case whose result is its {made}, or a {copy} of that to change


# An analysis trains every model, and evaluating is training and predicting. So to keep the sweep
# short, the largest inputs go to `analyze`, and to each `predict` with the model that it made.
CASES = {
    "--help": Case("--help", shapes=_SMALL),
    "demo": Case("demo --out {out}", shapes=_SMALL),
    "simulate": Case(
        "simulate {out} --visitors {visitors} --days {days} --format {format}", shapes=_MALLS
    ),
    "inspect": Case("inspect {presence}", "presence", _MALLS),
    "import": Case("import {presence} --timezone UTC --out {out}", "presence", _MALLS),
    "analyze": Case("analyze {folder} --out {out}", f"{_SEARCHED} interactions"),
    "analyze presence": Case("analyze {presence} --timezone UTC --out {out}", "presence", _MALLS),
    "analyze positions": Case(
        "analyze {positions} --timezone UTC --out {out}", "positions", _MALLS
    ),
    "export": Case("export {made} --out {out}", shapes=_MALLS, after="analyze"),
    "update": Case("update {copy} {later}", "later", after="analyze"),
    "forget": Case("forget {copy} {visitor}", shapes=_UP_TO_USUAL, after="analyze"),
    "forget --later": Case("forget {copy} {visitor} --later", after="analyze"),
    "export-visitor": Case("export-visitor {made} {visitor}", after="analyze"),
    "token": Case("token {made}", shapes=_SMALL, after="analyze"),
    "parties": Case("parties {presence}", "presence", _MALLS),
    "parties positions": Case("parties {positions}", "positions"),
    "groups": Case("groups {positions}", "positions"),
    "tracks": Case("tracks {positions} --smooth --simplify 1", "positions"),
    "categorize": Case(
        "categorize {searches} --places {places}", "searches", (*_MALLS, "many-places")
    ),
    "links": Case("links --places {places}", shapes=_SMALL),
    "profiles": Case("profiles {folder}", _LOGS, _MALLS),
    "intent train": Case("intent train {folder} --out {out}", _SEARCHED, _MALLS),
    "intent predict": Case("intent predict {made} {folder}", _SEARCHED, _MALLS, "intent train"),
    "intent evaluate": Case("intent evaluate {folder}", _SEARCHED, _UP_TO_USUAL),
    "intent sheet": Case("intent sheet {folder}", _SEARCHED, _UP_TO_USUAL),
    "next train": Case(f"next train {_NEXT} --out {{out}}", "presence", _MALLS),
    "next predict": Case("next predict {made} {presence}", "presence", after="analyze"),
    "next rest": Case("next rest {made} {presence}", "presence", _MALLS, "analyze"),
    "next evaluate": Case(f"next evaluate {_NEXT}", "presence", _UP_TO_USUAL),
    "recommend train": Case("recommend train {interactions} --out {out}", "interactions", _MALLS),
    "recommend predict": Case(
        "recommend predict {made} {interactions}", "interactions", after="analyze"
    ),
    "recommend evaluate": Case("recommend evaluate {interactions}", "interactions", _UP_TO_USUAL),
    "recommend contexts": Case("recommend contexts {made}", shapes=_SMALL, after="analyze"),
    "rank train": Case("rank train {interactions} --out {out}", "interactions", _MALLS),
    "rank predict": Case("rank predict {made} {interactions}", "interactions", after="analyze"),
    "rank evaluate": Case("rank evaluate {interactions}", "interactions", _UP_TO_USUAL),
}
