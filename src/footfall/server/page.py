"""The live page: one document that needs no other, and asks only its own server for figures."""

import base64
import hashlib
from collections.abc import Mapping
from typing import Any

import jinja2
import polars as pl

from footfall.report.canvas import WIDTH
from footfall.server.asgi import Document
from footfall.server.plan import floors
from footfall.venue.venue import Venue

_LOADER = jinja2.PackageLoader("footfall.server")
_TEMPLATES = jinja2.Environment(
    loader=_LOADER,
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)


def rendered(
    manifest: Mapping[str, Any], venue: Venue, labels: pl.DataFrame, figures: pl.DataFrame
) -> Document:
    rules = manifest["rules"]
    unit = "accounts" if rules["checkins"] else "tracks" if rules["stop_radius"] else "devices"
    return _document(
        name=manifest["name"][:200],
        is_locked=False,
        is_simulated=manifest["options"]["simulated"],
        unit=unit,
        floors=floors(venue, labels, figures),
    )


def locked() -> Document:
    """For a browser, which sends no token: a page that asks for one, and names nothing."""
    return _document(name="Footfall", is_locked=True)


def _document(**facts: Any) -> Document:
    script = _LOADER.get_source(_TEMPLATES, "live.js")[0]
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    html = _TEMPLATES.get_template("live.html").render(script=script, width=WIDTH, **facts)
    # The script uses no eval, but the tools that drive a browser for tests and screens do.
    policy = (
        f"default-src 'none'; script-src 'sha256-{digest}' 'unsafe-eval'; connect-src 'self'; "
        "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"
    )
    headers = {
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": policy,
        "cache-control": "no-store",
    }
    return Document(html.encode(), [(k.encode(), v.encode()) for k, v in headers.items()])
