"""The options for searches, as a model keeps them."""

from pathlib import Path
from typing import Any

from footfall.options import SearchOptions


def portable(options: SearchOptions) -> dict[str, Any]:
    """With paths that hold from any working folder."""
    return {
        "encoder": _from_anywhere(options.encoder),
        "taxonomy": options.taxonomy and [_from_anywhere(each) for each in options.taxonomy],
        "category_links": _from_anywhere(options.category_links),
    }


def _from_anywhere(name: str | None) -> str | None:
    return str(Path(name).resolve()) if name and name != "tfidf" and Path(name).exists() else name
