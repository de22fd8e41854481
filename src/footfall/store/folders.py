"""Folders that appear whole or not at all, and replace only their own kind."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from footfall.errors import InputError


@dataclass(frozen=True)
class FolderKind:
    """A kind of folder, known by a JSON index that gives its format and lists its files."""

    name: str
    index: str
    version: int

    def read_index(self, folder: Path) -> dict[str, Any]:
        try:
            index = json.loads((folder / self.index).read_bytes())
            version = index["format_version"] if index["format"] == self.name else None
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            version = None
        if not isinstance(version, int):
            raise InputError(f"{folder} is not a {self.name}: it has no valid {self.index}.")
        if version > self.version:
            raise InputError(f"{folder} was written by a newer footfall. Upgrade to open it.")
        return dict(index)

    def check_destination(self, folder: Path) -> None:
        """Refuse, before any work is done, a destination that is somebody else's."""
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return
        try:
            self.read_index(folder)
        except InputError:
            raise InputError(
                f"{folder} exists and is not a {self.name} that this release can replace. "
                "Give --out a new or empty folder."
            ) from None

    @contextmanager
    def writing(self, folder: Path, index: dict[str, Any], adding: bool = False) -> Iterator[Path]:
        """Yield a draft to fill, then put it in the folder's place.

        With `adding`, the draft starts with the earlier result's files.
        """
        self.check_destination(folder)
        target = folder.resolve()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            # In the same parent, so that moving it is one rename. It is made owner-only.
            draft = Path(tempfile.mkdtemp(dir=target.parent, prefix=f".{target.name}.draft-"))
        except OSError as problem:
            raise InputError(f"{folder} cannot be written: {problem.strerror}.") from None
        try:
            if adding and (target / self.index).exists():
                for name in set(self.read_index(target)["files"]) & {
                    p.name for p in target.iterdir()
                }:
                    shutil.copy2(target / name, draft)
            yield draft
            files = sorted(p.relative_to(draft).as_posix() for p in draft.rglob("*") if p.is_file())
            head = {"format": self.name, "format_version": self.version}
            text = json.dumps(head | index | {"files": files}, indent=2, ensure_ascii=False)
            (draft / self.index).write_text(text + "\n", encoding="utf-8")
            for path in draft.rglob("*"):
                path.chmod(0o700 if path.is_dir() else 0o644 if path.suffix == ".html" else 0o600)
            self._install(draft, target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _install(self, draft: Path, target: Path) -> None:
        if not target.exists():
            draft.rename(target)
            return
        self.check_destination(target)
        if any(target.iterdir()):
            self._keep_users_files(target, draft)
        was_current = Path.cwd().is_relative_to(target)
        earlier = draft.with_name(draft.name.replace(".draft-", ".earlier-"))
        target.rename(earlier)
        try:
            draft.rename(target)
        except BaseException:
            earlier.rename(target)
            raise
        if was_current:
            os.chdir(target)
        shutil.rmtree(earlier, ignore_errors=True)

    def _keep_users_files(self, earlier: Path, draft: Path) -> None:
        """What the user added to the earlier folder is not ours to delete."""
        ours = {self.index, *self.read_index(earlier).get("files", [])}
        for path in earlier.rglob("*"):
            name = path.relative_to(earlier)
            if name.as_posix() not in ours and (path.is_symlink() or not path.is_dir()):
                kept = draft / name
                while kept.exists():
                    kept = kept.with_stem(kept.stem + "-yours")
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, kept, follow_symlinks=False)


ANALYSIS = FolderKind("footfall analysis", "manifest.json", version=1)
MODEL = FolderKind("footfall model", "model.json", version=1)
EXPORT = FolderKind("footfall export", "export.json", version=1)
