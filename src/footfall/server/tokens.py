"""The main token, and the narrower ones that follow from it."""

import hashlib
import hmac
import os
from collections.abc import Collection
from itertools import combinations
from pathlib import Path

from footfall.errors import InputError
from footfall.store.database import live_folder
from footfall.store.key import make_secret
from footfall.wording import listed, quoted

TOKEN_VARIABLE = "FOOTFALL_TOKEN"
EVENTS, SUGGEST, WATCH = SCOPES = ("events", "suggest", "watch")
ANY, MAIN = "any", "main"  # what every token has, and what the main token alone has


def checked(token: str, origin: object = TOKEN_VARIABLE) -> str:
    if not (token and token.isascii() and token.isprintable()):
        raise InputError(f"{origin} is not a token: use letters, digits and punctuation only.")
    return token


def given_token() -> str:
    return os.environ.get(TOKEN_VARIABLE, "").strip()


def main_token(analysis: Path) -> tuple[str, bool]:
    """FOOTFALL_TOKEN, or else the one kept beside the analysis; and whether it was made now."""
    if token := given_token():
        return checked(token), False
    path = live_folder(analysis) / "token"
    try:
        is_new = not path.exists() and make_secret(path)
        return checked(path.read_text(errors="replace").strip(), path), is_new
    except OSError as problem:
        raise InputError(
            f"A token cannot be kept at {path}: {problem.strerror}. "
            f"Set {TOKEN_VARIABLE} to a long secret instead."
        ) from None


def narrow_token(main: str, scopes: Collection[str]) -> str:
    """Derived, so that nothing is stored and every server with the main token accepts it."""
    if unknown := sorted(set(scopes).difference(SCOPES)):
        raise InputError(
            f"--scope {quoted(unknown[0])} is not valid: choose {listed(SCOPES, 'or')}."
        )
    name = "-".join(scope for scope in SCOPES if scope in scopes)
    return f"{name}.{hmac.digest(main.encode(), name.encode(), 'sha256').hex()[:40]}"


class Tokens:
    def __init__(self, main: str) -> None:
        sets = (each for size in range(len(SCOPES)) for each in combinations(SCOPES, size + 1))
        granted = {narrow_token(main, each): each for each in sets} | {main: (*SCOPES, MAIN)}
        self._granted = [
            (hashlib.blake2s(token.encode()).digest(), frozenset({ANY, *scopes}))
            for token, scopes in granted.items()
        ]

    def scopes(self, authorization: bytes) -> frozenset[str] | None:
        """Digests are compared, and all of them, so the time taken tells nothing of a token."""
        found = None
        if authorization[:7].lower() == b"bearer ":
            given = hashlib.blake2s(authorization[7:].strip()).digest()
            for digest, scopes in self._granted:
                if hmac.compare_digest(given, digest):
                    found = scopes
        return found
