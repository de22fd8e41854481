"""S3-compatible storage, configured by the usual AWS variables. It needs the extra `cluster`."""

import errno
import io
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import IO, Any, Self
from urllib.parse import urlsplit

import botocore.session
import s3fs
from botocore.exceptions import BotoCoreError, NoCredentialsError, PartialCredentialsError
from fsspec.asyn import sync_wrapper
from upath.implementations.cloud import S3Path

from footfall.errors import InputError

_READ_AHEAD = 8 << 20
_UPLOAD_PART = 32 << 20
_FIRST_ANSWER_SECONDS = 15
_CREDENTIALS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE"


class _Store(s3fs.S3FileSystem):  # type: ignore[misc]
    """Every failure is an OSError, and none quotes a setting: an address may hold a password."""

    cachable = False
    retries = 2  # for a download that breaks off: botocore repeats requests by itself

    async def _call_s3(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return await super()._call_s3(*arguments, **keywords)
        except PermissionError:
            url = f"s3://{keywords.get('Bucket')}/{keywords.get('Key', '')}"
            raise PermissionError(
                errno.EACCES, "the store refuses these credentials", url
            ) from None
        except (NoCredentialsError, PartialCredentialsError):
            raise PermissionError(errno.EACCES, "no credentials were found") from None
        except (BotoCoreError, ValueError) as problem:
            host = urlsplit(self._s3.meta.endpoint_url).netloc if self._s3 else "AWS_ENDPOINT_URL"
            cause = f"{type(problem).__name__} at {host.rpartition('@')[2]}"
            raise ConnectionError(errno.EIO, f"the store cannot be reached ({cause})") from None

    call_s3 = sync_wrapper(_call_s3)


def _settings() -> tuple[Any, ...]:
    """What a connection depends on. A forked process needs its own."""
    return os.getpid(), *sorted(pair for pair in os.environ.items() if pair[0].startswith("AWS_"))


@lru_cache(maxsize=1)
def _store(settings: tuple[Any, ...]) -> _Store:
    # No listing is remembered, since other processes write too.
    return _Store(
        use_listings_cache=False,
        default_block_size=_UPLOAD_PART,
        config_kwargs={"retries": {"mode": "standard"}, "read_timeout": 60},
    )


@lru_cache(maxsize=1)
def _session(settings: tuple[Any, ...]) -> Any:
    return botocore.session.get_session()


def _credentials() -> tuple[dict[str, str], int | None]:
    """For Polars, which has its own client but should find the same credentials."""
    found = _session(_settings()).get_credentials()
    now, expiry = found.get_frozen_credentials(), getattr(found, "_expiry_time", None)
    keys = {"aws_access_key_id": now.access_key, "aws_secret_access_key": now.secret_key}
    token = {"aws_session_token": now.token} if now.token else {}
    return keys | token, expiry and int(expiry.timestamp())


class ObjectPath(S3Path):
    """Unlike its base, it never takes a failure to ask for the answer that nothing is there."""

    # What the listing that found it said, so that asking again costs no request.
    __slots__ = ("_listed",)
    _listed: dict[str, Any]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        # UPath would choose the class by a registry, which other libraries in the process share.
        return object.__new__(cls)

    @property
    def fs(self) -> Any:
        return _store(_settings())

    def _details(self) -> dict[str, Any]:
        if hasattr(self, "_listed"):
            return self._listed
        try:
            details = dict(self.fs.info(self.path))
        except FileNotFoundError:
            return {"type": None}
        bucket, _, key = self.path.partition("/")
        if key and details["type"] == "directory":
            # Some stores go on showing a folder whose last object is gone.
            below = self.fs.call_s3("list_objects_v2", Bucket=bucket, Prefix=f"{key}/", MaxKeys=1)
            return details if below.get("Contents") else {"type": None}
        return details

    def exists(self, *, follow_symlinks: bool = True) -> bool:
        return self._details()["type"] is not None

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return bool(self._details()["type"] == "file")

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return bool(self._details()["type"] == "directory")

    def is_symlink(self) -> bool:
        return False

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        details = self._details()
        if details["type"] is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(self))
        mode = stat.S_IFREG if details["type"] == "file" else stat.S_IFDIR
        changed = details["LastModified"].timestamp() if details.get("LastModified") else 0
        times = {"st_mtime": changed, "st_mtime_ns": round(changed * 1e9)}
        return os.stat_result((mode, 0, 0, 1, 0, 0, details["size"], *[int(changed)] * 3), times)

    def open(self, mode: str = "r", buffering: int = -1, *arguments: Any, **keywords: Any) -> Any:
        if mode != "rb":
            return super().open(mode, buffering, *arguments, **keywords)
        raw = self.fs.open(self.path, "rb", cache_type="none")
        return io.BufferedReader(raw, buffering if buffering > 0 else _READ_AHEAD)

    def mkdir(self, *arguments: Any, **keywords: Any) -> None:
        """A store has no folders, and a bucket is not ours to make."""

    def _found(self, listing: Sequence[dict[str, Any]]) -> Iterator[Self]:
        for details in listing:
            # Consoles show an empty folder by an object whose name ends in a slash.
            if not details["name"].endswith("/") and details["name"] != self.path.rstrip("/"):
                path = type(self)(f"s3://{details['name']}")
                path._listed = details
                yield path

    def iterdir(self) -> Iterator[Self]:
        return self._found(self.fs.ls(self.path, detail=True))

    def files_below(self) -> list[Self]:
        found = self._found(list(self.fs.find(self.path, detail=True).values()))
        return sorted((path for path in found if path.is_file()), key=lambda path: [*path.parts])

    def remove(self, files: Sequence[Self]) -> None:
        for file in files:  # not `rm`, which takes names for patterns and passes over refusals
            self.fs.rm_file(file.path)

    def copy_within_store(self, target: Self) -> None:
        self.fs.cp_file(self.path, target.path)

    @contextmanager
    def uploading(self) -> Iterator[IO[bytes]]:
        """An object appears only when its upload ends, and is private unless its bucket is not."""
        stream = self.fs.open(self.path, "wb")
        try:
            yield stream
            stream.close()
        except BaseException:
            stream.closed = True  # closing it would publish what there is
            stream.discard()
            raise

    def access_for_polars(self) -> dict[str, Any]:
        client, options = self.fs.s3.meta, {}
        if not urlsplit(client.endpoint_url).netloc.endswith(".amazonaws.com"):
            options = {
                "aws_endpoint_url": client.endpoint_url,
                "aws_region": client.region_name or "us-east-1",
                "aws_allow_http": str(client.endpoint_url.startswith("http:")).lower(),
            }
        return {"storage_options": options, "credential_provider": _credentials}


_reached: set[tuple[Any, ...]] = set()


def reached(url: str) -> ObjectPath:
    """The path, once its bucket has answered."""
    bucket, _, key = url.removeprefix("s3://").rstrip("/").partition("/")
    if not bucket or not set(bucket).isdisjoint("@:?"):
        raise InputError(
            f"Write a path on S3 as s3://bucket/key. Give credentials in {_CREDENTIALS}."
        )
    if (known := (bucket, _settings())) not in _reached:
        # Credentials may be for one folder alone, which its name without a slash is not in.
        _check_bucket(url, bucket, key and key + "/")
        _reached.add(known)
    return ObjectPath(f"s3://{bucket}/{key}")


def _check_bucket(url: str, bucket: str, key: str) -> None:
    try:
        listing = {"Bucket": bucket, "Prefix": key, "MaxKeys": 1}
        _store(_settings()).call_s3("list_objects_v2", **listing, timeout=_FIRST_ANSWER_SECONDS)
    except FileNotFoundError:
        raise InputError(f"{url}: there is no bucket {bucket}. Check its name.") from None
    except PermissionError as refusal:
        raise InputError(
            f"{url}: {refusal.strerror}. Set {_CREDENTIALS}, for this bucket."
        ) from None
    except OSError as problem:
        cause = problem.strerror or str(problem) or "the store does not answer"
        raise InputError(
            f"{url}: {cause}. Check AWS_ENDPOINT_URL and the other AWS "
            "variables, and that the store is running."
        ) from None
