"""Commands give the same on S3 as on disk, and say plainly what is wrong with a store."""

import gzip
import io
import os
import shutil
import socket
import sys
from contextlib import suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit

import polars as pl
import pytest
from object_storage import SECRET, free_ports
from polars.testing import assert_frame_equal

import footfall
from footfall.cli import main
from footfall.io import files
from footfall.io.paths import as_path, copy, files_below, put, scan_parquet
from footfall.io.reader import Reader
from footfall.options import ReadOptions
from footfall.simulate import simulate
from footfall.tables import SCHEMAS


@pytest.fixture
def run(capfd):
    def command(line, status=0):
        with pytest.raises(SystemExit) as stopped:
            main(line.split())
        printed = capfd.readouterr()
        assert stopped.value.code == status, printed.err
        return printed.err if status else printed.out

    return command


@pytest.fixture(scope="module")
def malls(object_store, tmp_path_factory):
    """One mall in both places, with its log in a folder and its zone in footfall.toml."""
    local, remote = tmp_path_factory.mktemp("s3") / "mall", as_path(f"{object_store}/in/mall")
    simulate(local, visitors=120, days=8, seed=2, tables=["presence", "searches"])
    shutil.rmtree(local / "truth")
    (local / "presence" / "2026").mkdir(parents=True)
    log = pl.read_csv(local / "presence.csv", infer_schema=False)
    (local / "presence.csv").unlink()
    (local / "presence/2026/a [1].csv.gz").write_bytes(
        gzip.compress(log[:999].write_csv().encode())
    )
    log[999:].write_parquet(local / "presence/2026/b.parquet", row_group_size=1000)
    for file in files_below(local):
        copy(file, remote / file.relative_to(local).as_posix())
    return local, remote


def test_a_result_table_is_the_same(run, malls, bucket):
    local, remote = malls
    run(f"parties {remote} --out {bucket}/parties.csv")
    written = as_path(f"{bucket}/parties.csv").read_text()
    assert written == run(f"parties {local}") and written.count("\n") > 5
    for ending in ("parquet", "xlsx"):
        run(
            f"categorize {remote}/searches.csv --places {remote}/places.geojson --encoder tfidf "
            f"--out {bucket}/topics.{ending}"
        )
    content = as_path(f"{bucket}/topics.xlsx").read_bytes()
    table = pl.read_parquet(as_path(f"{bucket}/topics.parquet").read_bytes())
    assert pl.read_excel(io.BytesIO(content)).height == table.height > 0
    assert "one of the inputs" in run(f"parties {remote} --out {remote}/searches.csv", 2)


def test_a_model_is_saved_and_used(run, malls, bucket, tmp_path):
    answers = set()
    for mall, model in zip(malls, (tmp_path / "model", bucket), strict=True):
        run(f"next train {mall} --method frequent --out {model}")
        answers.add(run(f"next predict {model} {mall}"))
    assert len(answers) == 1 and answers.pop().count("\n") > 100


def test_an_import_is_the_same(run, malls, bucket, tmp_path):
    outs = (tmp_path / "tables", as_path(bucket))
    for mall, out in zip(malls, outs, strict=True):
        run(f"import {mall} --out {out} --hash-scope mall")
    assert_frame_equal(*(footfall.read_table(out / "presence.parquet", "presence") for out in outs))


def test_batches_are_the_same(malls, monkeypatch):
    monkeypatch.setattr(files, "_SMALL_BYTES", 0)
    local, remote = (
        Reader(ReadOptions()).batches(mall / "presence", SCHEMAS["presence"], rows=4000, skip=1)
        for mall in malls
    )
    same = [one.rows.equals(other.rows) for one, other in zip(local, remote, strict=True)]
    assert same and all(same)


@pytest.mark.parametrize(
    ("url", "settings", "message"),
    [
        ("s3://absent/log.csv", {}, "there is no bucket absent"),
        ("s3://tests/absent.csv", {}, "s3://tests/absent.csv does not exist"),
        ("s3://tests/a", {"AWS_SECRET_ACCESS_KEY": "not-" + SECRET}, "refuses these credentials"),
        ("s3://tests/a", {"AWS_ACCESS_KEY_ID": "nobody"}, "refuses these credentials"),
        ("s3://tests/a", {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, "no credentials"),
        ("s3://tests/a", {"AWS_ENDPOINT_URL": "http://127.0.0.1:{port}"}, "cannot be reached"),
        ("s3://tests/a", {"AWS_ENDPOINT_URL": f"://{SECRET}"}, "Check AWS_ENDPOINT_URL"),
        ("s3://tests/a", {"AWS_PROFILE": "absent"}, "ProfileNotFound"),
        (f"s3://tests:{SECRET}@tests/a", {}, "as s3://bucket/key"),
    ],
)
def test_a_mistake_is_named_with_no_secret(run, object_store, monkeypatch, url, settings, message):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    for name, value in settings.items():
        monkeypatch.setenv(name, value.format(port=free_ports(1)[0]))
    said = run(f"parties {url}", status=2)
    assert message in said and SECRET not in said and said.count("\n") == 1


def test_a_store_that_hangs_is_given_up_on(run, object_store, monkeypatch):
    monkeypatch.setattr("footfall.io.s3._FIRST_ANSWER_SECONDS", 0.3)
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert "does not answer" in run("parties s3://tests/a", status=2)


@pytest.fixture
def downloaded(object_store, monkeypatch):
    """The sizes of what the store sends, counted by a relay in front of it."""
    store, sizes = ("127.0.0.1", urlsplit(os.environ["AWS_ENDPOINT_URL"]).port), []

    def forward(source, target, sizes):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                sizes.append(len(data))
                target.sendall(data)

    class Relay(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(store) as far:
                Thread(target=forward, args=(far, self.request, sizes), daemon=True).start()
                forward(self.request, far, [])

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        Thread(target=relay.serve_forever, args=[0.05]).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{relay.server_address[1]}")
        yield sizes
        relay.shutdown()


def test_a_slice_downloads_little_of_its_file(bucket, downloaded):
    path, numbers = as_path(f"{bucket}/a.parquet"), pl.int_range(5_000_000, eager=True).hash()
    with put(path) as stream:  # large enough to go up in parts
        numbers.to_frame().write_parquet(stream, compression="uncompressed", row_group_size=100_000)
    assert (
        scan_parquet(path).slice(2_500_000, 9).collect().to_series().equals(numbers[2_500_000:][:9])
    )
    assert 100_000 < sum(downloaded) < path.stat().st_size / 8


def test_commands_that_need_a_local_folder_say_so(run, bucket):
    for command in ("simulate", "serve"):
        assert "on this machine" in run(f"{command} {bucket}", status=2)


def test_without_the_extra_it_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "footfall.io.s3", None)
    assert "footfall[cluster]" in run("parties s3://tests/a", status=2)
