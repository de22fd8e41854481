"""Visitor ids as keyed hashes, which differ from one scope to the next."""

import copy
import hashlib
import os
import re
import secrets
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import platformdirs
import polars as pl

from footfall import progress
from footfall.errors import InputError
from footfall.io.ids import KEY_DIGITS, MARKED, canonical, hashed_once
from footfall.io.paths import is_remote

KEY_VARIABLE = "FOOTFALL_KEY"
_HASH_BYTES = 12  # a billion visitors collide less than once in a hundred billion logs
_HALF = _HASH_BYTES // 2
_IMPORTED = re.compile(MARKED)
HASH = f"[0-9a-f]{{{2 * _HASH_BYTES}}}"
# Names a visitor in a folder that keeps its ids, where only the server has met them.
LIVE_PREFIX = "live-"


class Hasher:
    """Keyed BLAKE2b. Without the key, a hash cannot be tested against a list of addresses.

    A scope then permutes the hashes, under a key of its own. A salt would part two venues as well,
    but for good: this way the key still joins two days that were imported apart.
    """

    def __init__(self, key: str) -> None:
        self._secret, self.scope = hashlib.blake2b(os.fsencode(key)).digest(), ""
        self._rounds: list[bytes] = []
        # Tells whether two folders share a key, and is no visitor's hash.
        self.key_fingerprint = hashlib.blake2b(
            key=self._secret, digest_size=KEY_DIGITS // 2, person=b"which"
        ).hexdigest()

    @property
    def fingerprint(self) -> str:
        """Equal for two hashers that give the same hashes."""
        return self.key_fingerprint + self.scope

    def within(self, scope: str) -> "Hasher":
        """The same key in another scope. The empty one leaves hashes as they are."""
        other = copy.copy(self)
        keys = hashlib.blake2b(scope.encode(), key=self._secret, person=b"scope").digest()
        other.scope, other._rounds = scope, [keys[:32], keys[32:]] if scope else []
        return other

    def as_in(self, fingerprint: str | None) -> "Hasher":
        """In the scope that a fingerprint tells, if there is one and it is of this key."""
        if fingerprint is None or not fingerprint.startswith(self.key_fingerprint):
            return self
        return self.within(fingerprint[KEY_DIGITS:])

    def __call__(self, ids: pl.Series) -> pl.Series:
        return pl.Series(
            [None if each is None else self.one(each) for each in ids.to_list()], dtype=pl.String
        )

    def one(self, text: str) -> str:
        digest = hashlib.blake2b(text.encode(), key=self._secret, digest_size=_HASH_BYTES).digest()
        return _permuted(digest, self._rounds).hex()

    def once(self, key: str) -> str:
        """As `hashed_once`, for one id: one that `import` hashed with this key is that hash."""
        found = _IMPORTED.fullmatch(key)
        if not found or found[1] != self.key_fingerprint:
            return self.one(key)
        return self._moved([found[3]], found[2])[0]

    def from_scope(self, hashes: pl.Series, scope: str) -> pl.Series:
        """Another scope's hashes, as they are in this one."""
        if scope == self.scope:
            return hashes
        distinct = hashes.drop_nulls().unique()
        return hashes.replace(distinct, pl.Series(self._moved(distinct, scope), dtype=pl.String))

    def _moved(self, hashes: Iterable[str], scope: str) -> list[str]:
        back = self.within(scope)._rounds[::-1]
        plain = (_permuted(bytes.fromhex(each), back) for each in hashes)
        return [_permuted(each, self._rounds).hex() for each in plain]

    def of_kept(self, ids: pl.Series, scope: str | None = None) -> pl.Series:
        """The hashes that the ids of a --keep-ids folder, of that scope, would have had."""
        live = ids.str.extract(f"^{LIVE_PREFIX}({HASH})$")
        live = self.from_scope(live, self.scope if scope is None else scope)
        return live.fill_null(hashed_once(canonical(ids), self))

    def of_stored(self, ids: pl.Series, manifest: Mapping[str, Any]) -> pl.Series:
        """The ids in an analysis's tables as this hasher would give them."""
        is_hashed = manifest["visitor_ids"] == "hashed"
        return (self.from_scope if is_hashed else self.of_kept)(ids, scope_of(manifest))


def _permuted(digest: bytes, rounds: Sequence[bytes]) -> bytes:
    """A Feistel network, which its rounds in reverse undo. Two suffice for a random input."""
    if not rounds:
        return digest
    left, right = digest[:_HALF], digest[_HALF:]
    for key in rounds:
        mask = hashlib.blake2s(key + right).digest()[:_HALF]
        left, right = right, (int.from_bytes(left) ^ int.from_bytes(mask)).to_bytes(_HALF)
    return right + left


def scope_of(index: Mapping[str, Any]) -> str:
    """Of an analysis or an import. One from before there were scopes has the empty one."""
    return str(index.get("hash_scope") or "")


def key_path() -> Path:
    return platformdirs.user_config_path("footfall", appauthor=False) / "key"


def user_hasher(results: Path) -> Hasher:
    """With the key in FOOTFALL_KEY, else the one in the user's config folder, made if missing."""
    if key := os.environ.get(KEY_VARIABLE, "").strip():
        return Hasher(key)
    path = key_path()
    if not is_remote(results) and path.resolve().is_relative_to(results.resolve()):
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


def hasher_of(results: Path, index: Mapping[str, Any]) -> Hasher:
    """With the key and scope that a folder was made with. One that kept its ids takes any key."""
    fingerprint = index.get("key_fingerprint")
    from_variable = bool(os.environ.get(KEY_VARIABLE, "").strip())
    if fingerprint and not from_variable and not key_path().exists():
        raise InputError(
            f"{results} has hashed ids, and their key is not here. Set {KEY_VARIABLE} to the key "
            f"it was analysed with, or copy that user's key file to {key_path()}."
        )
    hasher = user_hasher(results)
    if fingerprint not in (None, hasher.key_fingerprint):
        raise InputError(
            f"{results} was analysed with another key than the one in "
            f"{KEY_VARIABLE if from_variable else key_path()}, so no visitor would meet their "
            f"history. Set {KEY_VARIABLE} to that key, or run the analysis again."
        )
    return hasher.within(scope_of(index))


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
