"""The live page: one document that needs no other, and asks only its own server for figures."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from footfall.report.canvas import WIDTH
from footfall.report.templating import templates_of
from footfall.server.asgi import Document
from footfall.server.plan import floors
from footfall.venue.venue import Venue
from footfall.visits.rules import unit_of

_TEMPLATES, _SCRIPT, _DIGEST = templates_of("footfall.server", "live.js")


def rendered(
    manifest: Mapping[str, Any], venue: Venue, labels: pl.DataFrame, figures: pl.DataFrame
) -> Document:
    return _document(
        name=manifest["name"][:200],
        is_locked=False,
        is_simulated=manifest["options"]["simulated"],
        unit=unit_of(manifest),
        floors=floors(venue, labels, figures),
    )


def locked() -> Document:
    """For a browser, which sends no token: a page that asks for one, and names nothing."""
    return _document(name="Footfall", is_locked=True)


def _document(**facts: Any) -> Document:
    html = _TEMPLATES.get_template("live.html").render(script=_SCRIPT, width=WIDTH, **facts)
    # The script uses no eval, but the tools that drive a browser for tests and screens do.
    policy = (
        f"default-src 'none'; script-src 'sha256-{_DIGEST}' 'unsafe-eval'; connect-src 'self'; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    headers = {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": policy,
        "cache-control": "no-store",
    }
    return Document(html.encode(), [(k.encode(), v.encode()) for k, v in headers.items()])
