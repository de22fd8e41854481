"""Result folders, on disk and on S3: whole or not at all, whenever their writer dies."""

import os
import pickle
import subprocess
import sys
from itertools import count

import polars as pl
import pytest

from footfall.errors import InputError
from footfall.io import paths
from footfall.io.paths import as_path, files_below, put, scan_parquet
from footfall.store import uploads
from footfall.store.folders import ANALYSIS


@pytest.fixture(params=["disk", "s3"])
def place(request, tmp_path):
    return tmp_path if request.param == "disk" else as_path(request.getfixturevalue("bucket"))


def write(folder, version, names=("a", "deep/b"), linked=None):
    with ANALYSIS.writing(folder, {"version": version}, linked=linked) as draft:
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(version)


def opened(folder):
    """The result's version, once all its files are seen to be of that version."""
    index = ANALYSIS.read_index(folder)
    assert {(folder / name).read_text() for name in index["files"]} == {index["version"]}
    return index["version"]


def names_in(folder):
    return ["/".join(path.parts[len(folder.parts) :]) for path in files_below(folder)]


def test_a_file_appears_whole_or_not_at_all(place):
    with put(place / "a") as stream:
        stream.write(b"first")
        assert not (place / "a").exists()
    with pytest.raises(KeyboardInterrupt), put(place / "a") as stream:
        stream.write(b"second")
        raise KeyboardInterrupt
    del stream
    assert (place / "a").read_bytes() == b"first" and names_in(place) == ["a"]


@pytest.mark.parametrize("name", ["plain", "a [1] *%20+#é?x"])
def test_parquet_of_any_name_is_scanned_by_a_path_that_was_pickled(place, name):
    with put(place / name) as stream:
        pl.DataFrame({"n": range(1000)}).write_parquet(stream, row_group_size=100)
    path = pickle.loads(pickle.dumps(place / name))
    assert scan_parquet(path).slice(450, 2).collect()["n"].to_list() == [450, 451]


def test_index_and_links_may_be_filled_while_writing(place):
    write(place / "out", "1")
    (place / "part").write_text("2")
    index, linked = {}, {}
    with ANALYSIS.writing(place / "out", index, linked=linked) as draft:
        (draft / "c").write_text("2")
        index["version"] = "2"
        linked |= {"a": place / "out/a", "moved/b": place / "out/deep/b", "d": place / "part"}
    assert ANALYSIS.read_index(place / "out")["files"] == ["a", "c", "d", "moved/b"]
    found = {name: (place / "out" / name).read_text() for name in ("a", "c", "d", "moved/b")}
    assert found == {"a": "1", "c": "2", "d": "2", "moved/b": "1"}
    assert names_in(place / "out") == ["a", "c", "d", "manifest.json", "moved/b"]
    assert paths.is_remote(place) or (place / "part").samefile(place / "out/d")


def test_the_users_files_and_folders_are_kept(place):
    write(place / "out", "1")
    for name in ("notes.txt", "c"):
        (place / "out" / name).write_text("mine")
    write(place / "out", "2", names=["c"])
    assert opened(place / "out") == "2"
    assert names_in(place / "out") == ["c", "c-yours", "manifest.json", "notes.txt"]
    with pytest.raises(InputError, match="new or empty folder"):
        write(place, "1")


_DYING = """
import os, sys
from pathlib import Path
from footfall.store.folders import ANALYSIS

def watch(event, arguments, steps=iter(range(1000))):
    if event in ("os.rename", "os.remove", "os.rmdir") and next(steps) == step:
        os._exit(9)

sys.addaudithook(watch)
for line in sys.stdin:
    step = int(line)
    if os.fork() == 0:
        with ANALYSIS.writing(Path(sys.argv[1]), {"version": "new"}) as draft:
            (draft / "a").write_text("new")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def test_a_writer_killed_at_any_step_leaves_a_result_and_the_next_one_tidies(tmp_path):
    out, seen = tmp_path / "out", set()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", _DYING, out], **pipes) as writer:
        for step in count():
            write(out, "old")
            assert [path for path in tmp_path.iterdir() if path.is_dir()] == [out]
            print(step, file=writer.stdin, flush=True)
            if int(writer.stdout.readline()) == 0:
                break
            seen.add((out.exists(), opened(out)))
    assert seen == {(True, "old"), (False, "old"), (True, "new")}


def test_a_living_writers_draft_is_left_alone(tmp_path):
    with ANALYSIS.writing(tmp_path / "out", {"version": "slow"}) as draft:
        (draft / "a").write_text("slow")
        write(tmp_path / "out", "quick")
    assert opened(tmp_path / "out") == "slow" and os.listdir(tmp_path) == ["out"]  # noqa: PTH208


def test_an_upload_cut_at_any_step_is_never_taken_for_whole_and_is_mended(bucket, monkeypatch):
    out, seen, real = as_path(bucket), set(), paths._object
    monkeypatch.setattr(uploads, "_REQUESTS_AT_ONCE", 1)
    for last in count():
        write(out, "old", names=["a", "b"])
        assert names_in(out) == ["a", "b", "manifest.json"]
        steps = count()

        def failing(path, last=last, steps=steps):
            if next(steps) >= 2 * last:
                raise KeyboardInterrupt
            return real(path)

        with monkeypatch.context() as patch:
            patch.setattr(paths, "_object", failing)
            try:
                write(out, "new", names=["a"])
                break
            except KeyboardInterrupt:
                pass
        seen.add(((out / "manifest.json").exists(), opened(out)))
    assert seen == {(True, "old"), (False, "new"), (True, "new")}
