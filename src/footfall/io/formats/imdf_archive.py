"""The files of an IMDF archive, read in memory and never unpacked to disk."""

import re
import zipfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from footfall.errors import InputError
from footfall.io.damage import check_expansion, explaining_damage
from footfall.tables import MAX_ARCHIVE_FILES, MAX_PLAN_BYTES

_ESCAPES = re.compile(r"^[/\\]|^[A-Za-z]:|(^|[/\\])\.\.([/\\]|$)")
_ENCRYPTED = 1
# Other methods unpack without a bound before their size can be checked.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


def members(path: Path, names: Collection[str]) -> dict[str, bytes]:
    """Those of the named files that the archive, or its folder, has."""
    with explaining_damage(path):
        if path.is_dir():
            files = [path / name for name in names if (path / name).is_file()]
            _check_size(path, sum(file.stat().st_size for file in files))
            return {file.name: file.read_bytes() for file in files}
        try:
            with path.open("rb") as file, zipfile.ZipFile(file) as archive:
                found = _checked(path, archive.infolist(), names)
                # No more than the size that was checked, whatever the stream goes on to hold.
                return {name: archive.open(it).read(it.file_size) for name, it in found.items()}
        except (NotImplementedError, ValueError, OverflowError) as problem:
            if isinstance(problem, InputError):
                raise
            raise zipfile.BadZipFile(problem) from None


def _checked(
    path: Path, listed: list[zipfile.ZipInfo], names: Collection[str]
) -> dict[str, zipfile.ZipInfo]:
    if len(listed) > MAX_ARCHIVE_FILES:
        raise InputError(f"{path} holds over {MAX_ARCHIVE_FILES:,} files. Zip the venue's alone.")
    check_expansion(str(path), path.stat().st_size, sum(each.file_size for each in listed))
    found: dict[str, zipfile.ZipInfo] = {}
    for each in listed:
        if _ESCAPES.search(each.filename):
            raise InputError(f"{path} has a path that leads out of the archive. Export it again.")
        if (name := PurePosixPath(each.filename.replace("\\", "/")).name) not in names:
            continue
        if name in found:
            raise InputError(f"{path} holds {name} twice. Give an archive of one venue.")
        if each.flag_bits & _ENCRYPTED or each.compress_type not in _METHODS:
            raise InputError(f"{path} is encrypted or unusually packed. Give its unpacked folder.")
        found[name] = each
    _check_size(path, sum(each.file_size for each in found.values()))
    return found


def _check_size(path: Path, size: int) -> None:
    if size > MAX_PLAN_BYTES:
        raise InputError(f"{path} holds over {MAX_PLAN_BYTES >> 20} MB. Cut it to the venue.")
