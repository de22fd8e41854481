"""Visitor ids as keyed hashes."""

import hashlib
import os
import re
import secrets
import tempfile
from pathlib import Path

import platformdirs
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import canonical, hashed_once, marked

KEY_VARIABLE = "FOOTFALL_KEY"
_HASH_BYTES = 12  # a billion visitors collide less than once in a hundred billion logs
# Names a visitor in a folder that keeps its ids, where only the server has met them.
LIVE_PREFIX = "live-"


class Hasher:
    """Keyed BLAKE2b. Without the key, a hash cannot be tested against a list of addresses."""

    def __init__(self, key: str) -> None:
        secret = hashlib.blake2b(os.fsencode(key)).digest()
        self._keyed = hashlib.blake2b(key=secret, digest_size=_HASH_BYTES)
        # Tells whether two folders share a key, and is no visitor's hash.
        self.fingerprint = hashlib.blake2b(key=secret, digest_size=4, person=b"which").hexdigest()
        any_hash = pl.Series([f"([0-9a-f]{{{2 * _HASH_BYTES}}})"])
        self._imported = re.compile(marked(any_hash, self.fingerprint).item())

    def __call__(self, ids: pl.Series) -> pl.Series:
        return pl.Series(
            [None if each is None else self.one(each) for each in ids.to_list()], dtype=pl.String
        )

    def of_kept(self, ids: pl.Series) -> pl.Series:
        """The hashes that the ids of a --keep-ids folder would have had."""
        hashed = ids.str.extract(f"^{LIVE_PREFIX}([0-9a-f]{{{2 * _HASH_BYTES}}})$")
        return hashed.fill_null(hashed_once(canonical(ids), self))

    def once(self, key: str) -> str:
        """As `hashed_once`, for one id: one that `import` hashed with this key is that hash."""
        return found[1] if (found := self._imported.fullmatch(key)) else self.one(key)

    def one(self, text: str) -> str:
        state = self._keyed.copy()
        state.update(text.encode())
        return state.hexdigest()


def key_path() -> Path:
    return platformdirs.user_config_path("footfall", appauthor=False) / "key"


def user_hasher(results: Path) -> Hasher:
    """With the key in FOOTFALL_KEY, else the one in the user's config folder, made if missing."""
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        return Hasher(key)
    path = key_path()
    if path.resolve().is_relative_to(results.resolve()):
        raise InputError(f"{results} would hold the key ({path}). Choose another --out.")
    try:
        if not path.exists():
            _make_key(path)
        key = path.read_text(errors="replace").strip()
    except OSError as problem:
        raise InputError(
            f"The key that hashes visitor ids cannot be kept at {path}: {problem.strerror}. "
            f"Set {KEY_VARIABLE} to a long secret instead."
        ) from None
    if not key:
        raise InputError(f"{path} is empty. Restore the key, or delete the file to get a new one.")
    return Hasher(key)


def hasher_of(results: Path, fingerprint: str | None) -> Hasher:
    """With the key that an analysis was made with. One that kept its ids has no fingerprint."""
    from_variable = bool(os.environ.get(KEY_VARIABLE, "").strip())
    if fingerprint and not from_variable and not key_path().exists():
        raise InputError(
            f"{results} has hashed ids, and their key is not here. Set {KEY_VARIABLE} to the key "
            f"it was analysed with, or copy that user's key file to {key_path()}."
        )
    hasher = user_hasher(results)
    if fingerprint not in (None, hasher.fingerprint):
        raise InputError(
            f"{results} was analysed with another key than the one in "
            f"{KEY_VARIABLE if from_variable else key_path()}, so no visitor would meet their "
            f"history. Set {KEY_VARIABLE} to that key, or run the analysis again."
        )
    return hasher


def _make_key(path: Path) -> None:
    if make_secret(path):
        progress.note(
            f"Made a key for hashing visitor ids: {path}. Back it up, and keep it private."
        )


def make_secret(path: Path) -> bool:
    """Write a random secret for its owner alone. False if the file was there already."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        try:
            os.link(draft.name, path)  # whole or not at all, and never over another run's secret
        except FileExistsError:
            return False
    return True
