"""Visitor ids as keyed hashes."""

import hashlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs
import polars as pl

from footfall import progress
from footfall.errors import InputError

KEY_VARIABLE = "FOOTFALL_KEY"
_HASH_BYTES = 12  # a billion visitors collide less than once in a hundred billion logs


class Hasher:
    """Keyed BLAKE2b. Without the key, a hash cannot be tested against a list of addresses."""

    def __init__(self, key: str) -> None:
        secret = hashlib.blake2b(os.fsencode(key)).digest()
        self._keyed = hashlib.blake2b(key=secret, digest_size=_HASH_BYTES)
        # Tells whether two folders share a key, and is no visitor's hash.
        self.fingerprint = hashlib.blake2b(key=secret, digest_size=4, person=b"which").hexdigest()

    def __call__(self, ids: pl.Series) -> pl.Series:
        return pl.Series(
            [None if each is None else self._hash(each) for each in ids.to_list()], dtype=pl.String
        )

    def _hash(self, text: str) -> str:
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


def _make_key(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        try:
            os.link(draft.name, path)  # whole or not at all, and never over another run's key
        except FileExistsError:
            return
    progress.note(f"Made a key for hashing visitor ids: {path}. Back it up, and keep it private.")
