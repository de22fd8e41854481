"""Folders that appear whole or not at all, and replace only their own kind."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from footfall.errors import InputError
from footfall.io import paths
from footfall.io.folder import IMPORT_INDEX
from footfall.store import drafts, uploads


@dataclass(frozen=True)
class FolderKind:
    """A kind of folder, known by a JSON index that gives its format and lists its files."""

    name: str
    index: str
    version: int
    made_by: str

    def read_index(self, folder: Path) -> dict[str, Any]:
        self.recover(folder)
        try:
            index = json.loads((folder / self.index).read_bytes())
            version = index["format_version"] if index["format"] == self.name else None
        except ConnectionError:
            raise
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            version = None
        if not isinstance(version, int):
            why = f"it has no valid {self.index}" if folder.exists() else "it does not exist"
            raise InputError(
                f"{folder} is not a {self.name}: {why}. Give a folder that {self.made_by} wrote."
            )
        if version > self.version:
            raise InputError(f"{folder} was written by a newer footfall. Upgrade to open it.")
        return dict(index)

    def recover(self, folder: Path) -> None:
        """Mend a destination whose writer was killed while it replaced the earlier result."""
        if paths.is_remote(folder):
            uploads.finish(folder, self.index)
        elif not folder.exists():
            drafts.restore(folder.resolve())

    def check_destination(self, folder: Path) -> None:
        """Refuse, before any work is done, a destination that is somebody else's."""
        self.recover(folder)
        if _is_vacant(folder):
            return
        try:
            self.read_index(folder)
        except InputError:
            raise InputError(
                f"{folder} exists and is not a {self.name} that this release can replace. "
                "Give --out a new or empty folder."
            ) from None

    @contextmanager
    def writing(
        self,
        folder: Path,
        index: dict[str, Any],
        adding: bool = False,
        linked: Mapping[str, Path] | None = None,
    ) -> Iterator[Path]:
        """Yield a local draft to fill, then put it in the folder's place.

        `linked` gives further files by their names in the folder, which are not copied if that can
        be helped. It and `index` are read when the block ends, so the block may fill them. With
        `adding`, the draft starts with the earlier result's files.
        """
        self.check_destination(folder)
        is_remote = paths.is_remote(folder)
        target = drafts.temporary_target() if is_remote else folder.resolve()
        with ExitStack() as stack:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                draft = stack.enter_context(drafts.drafting(target))
            except OSError as problem:
                raise InputError(f"{folder} cannot be written: {problem.strerror}.") from None
            if adding and not _is_vacant(folder):
                for name in self._own_files(folder) & {path.name for path in folder.iterdir()}:
                    paths.copy(folder / name, draft / name)
            with paths.writing_to(folder):
                yield draft
            written = _by_name(draft)
            files = {**(linked or {}), **written}
            head = {"format": self.name, "format_version": self.version}
            text = json.dumps(head | index | {"files": sorted(files)}, indent=2, ensure_ascii=False)
            self.check_destination(folder)
            if is_remote:
                self._upload(files, text + "\n", folder)
            else:
                for name in files.keys() - written.keys():
                    _link(files[name], draft / name)
                self._install(draft, text + "\n", target)

    def _own_files(self, folder: Path) -> set[str]:
        return set() if _is_vacant(folder) else set(self.read_index(folder).get("files", []))

    def _install(self, draft: Path, text: str, target: Path) -> None:
        (draft / self.index).write_text(text, encoding="utf-8")
        for path in draft.rglob("*"):
            path.chmod(0o700 if path.is_dir() else 0o644 if path.suffix == ".html" else 0o600)
        # What the user added to the earlier folder is not ours to delete.
        ours = {self.index, *self._own_files(target)}
        for path in target.rglob("*"):
            name = path.relative_to(target).as_posix()
            if name not in ours and (path.is_symlink() or not path.is_dir()):
                kept = draft / _free_name(name, lambda name: (draft / name).exists())
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, kept, follow_symlinks=False)
        drafts.swap(draft, target)

    def _upload(self, files: Mapping[str, Path], text: str, target: Path) -> None:
        ours, there = self._own_files(target), _by_name(target)
        for name in files.keys() & there.keys() - ours:
            if files[name] != there[name]:  # the user's own file is in the way
                free = _free_name(name, lambda name: name in files or name in there)
                paths.copy(there[name], target / free)
        uploads.upload(files, target, self.index, text, earlier=ours & there.keys())


def _is_vacant(folder: Path) -> bool:
    if paths.is_remote(folder) and not folder.is_file():
        return all(name.startswith(f"{uploads.DRAFT}/") for name in _by_name(folder))
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def _by_name(folder: Path) -> dict[str, Path]:
    return {"/".join(path.parts[len(folder.parts) :]): path for path in paths.files_below(folder)}


def _free_name(name: str, is_taken: Callable[[str], bool]) -> str:
    while is_taken(name):
        path = PurePosixPath(name)
        name = str(path.with_stem(path.stem + "-yours"))
    return name


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except (OSError, TypeError):  # on another disk, on one with no links, or on S3
        paths.copy(source, target)


ANALYSIS = FolderKind("footfall analysis", "manifest.json", 2, "footfall analyze")
COMPARISON = FolderKind("footfall comparison", "comparison.json", 1, "footfall compare")
MODEL = FolderKind("footfall model", "model.json", 1, "train or analyze")
IMPORT = FolderKind("footfall import", IMPORT_INDEX, 1, "footfall import")
EXPORT = FolderKind("footfall export", "export.json", 1, "footfall export")
