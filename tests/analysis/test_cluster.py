import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest
from boundaries import PLACES, day, messy_presence
from dask_cluster import DaskCluster, until
from helpers import dated, steady
from mishaps import Tracing
from object_storage import free_ports

import footfall
from footfall import InputError
from footfall.analysis import cluster, parting, tasks
from footfall.analysis.work import work_folder
from footfall.errors import WorkersLostError
from footfall.io.paths import as_path, files_below, put
from footfall.store.key import Hasher
from footfall.store.shield import Shield

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs signals")
LOG = messy_presence(0)
EARLY = pl.col("time") < day(38)
OPTIONS = {"places": PLACES, "hash_scope": "tests"}


@pytest.fixture(autouse=True)
def quick(in_small_parts, without_models, tmp_path, monkeypatch):
    in_small_parts(LOG.height // 5)
    monkeypatch.chdir(tmp_path)
    LOG.write_csv("log.csv")
    PLACES.write_csv("places.csv")


@pytest.fixture
def alone(tmp_path):
    return footfall.analyze("log.csv", out=tmp_path / "alone", workers=1, **OPTIONS)


@pytest.fixture
def tracing(tmp_path, monkeypatch):
    monkeypatch.setattr(parting, "trace_part", stand_in := Tracing(tmp_path, ""))
    return stand_in


@pytest.fixture
def dask(tmp_path_factory):
    with DaskCluster(tmp_path_factory.mktemp("dask")) as started:
        yield started


def analyze(out="out", **how):
    """From files, and by relative paths, so that it can resume."""
    return footfall.analyze("log.csv", out=out, **OPTIONS | {"places": "places.csv"} | how)


def meanwhile(tracing, act, run):
    """`act` on the process that stalls in `run`."""
    tracing.third = "stall"
    with ThreadPoolExecutor(1) as thread:
        acting = thread.submit(lambda: act(until(tracing.holder)))
        try:
            return run()
        finally:
            acting.result()


def kill(process):
    os.kill(process, signal.SIGKILL)


def test_a_cluster_that_loses_a_worker_gives_the_same_tables(
    alone, dask, tracing, same_tables, capfd, recwarn
):
    workers = {dask.add_worker().pid for _ in range(2)}
    dask.wait_for(2)
    shared = meanwhile(tracing, kill, lambda: analyze(scheduler=dask.address))
    same_tables(shared, alone)
    assert {int(pid) for part, pid in tracing.parts() if part == "0002"} == workers
    assert shared.manifest["files"] == alone.manifest["files"]
    assert not any(b"half written" in file.read_bytes() for file in files_below(shared.folder))
    assert not work_folder(shared.folder).exists()
    assert not (dask.home / "config" / "footfall").exists()  # no worker looked for a key

    footfall.analyze(LOG.filter(EARLY), out="updated", **OPTIONS)
    same_tables(footfall.update("updated", LOG.filter(~EARLY), scheduler=dask.address), alone)

    tracing.third = "refuse"
    with pytest.raises(InputError, match="This part will not do"):
        analyze("refused", scheduler=dask.address)
    assert not work_folder(Path("refused")).exists()
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list


def test_a_run_ends_without_workers_or_scheduler_and_resumes(
    alone, dask, tracing, same_tables, monkeypatch, capfd
):
    dask.add_worker()
    dask.wait_for(1)
    monkeypatch.setattr(cluster, "PATIENCE", 2)
    with pytest.raises(WorkersLostError, match="has had no workers"):
        meanwhile(tracing, kill, lambda: analyze(scheduler=dask.address))
    with pytest.raises(InputError, match="has no workers"):
        analyze(scheduler=dask.address)

    Path("stalled").unlink()
    dask.add_worker()
    dask.wait_for(1)
    with pytest.raises(WorkersLostError, match=r"scheduler at .* was lost"):
        meanwhile(tracing, lambda _: dask.scheduler.kill(), lambda: analyze(scheduler=dask.address))
    assert not Path("out").exists()
    done = {file.stem for file in work_folder(Path("out")).rglob("cache/0*.json")}
    Path("parts").unlink()
    same_tables(analyze(), alone)
    assert done and done.isdisjoint(part for part, _ in tracing.parts())
    assert capfd.readouterr() == ("", "")


def test_a_cluster_reads_writes_resumes_and_updates_on_s3(
    alone, dask, tracing, same_tables, bucket, monkeypatch
):
    logs, out = as_path(f"{bucket}/logs"), as_path(f"{bucket}/out")
    for path, rows in {
        logs / "presence.parquet": LOG.filter(EARLY),
        logs / "places.parquet": PLACES,
        as_path(f"{bucket}/new.parquet"): LOG.filter(~EARLY),
    }.items():
        with put(path) as file:
            rows.write_parquet(file)
    inputs = files_below(as_path(bucket))

    def run():
        return footfall.analyze(str(logs), out=str(out), scheduler=dask.address, hash_scope="tests")

    stranger = dask.add_worker(AWS_ACCESS_KEY_ID="a stranger")
    with pytest.raises(InputError, match=r"A worker on .* refuses these credentials"):
        run()
    read = {file: file.stat().st_mtime for file in files_below(work_folder(out))}
    assert any("presence" in str(file) for file in read)
    stranger.kill()
    dask.wait_for(0)

    def replace(process):  # by a worker that joins when there is none
        assert all(
            as_path(str(it)).stat().st_mtime == read[it] for it in read if "/presence" in str(it)
        )
        kill(process)
        dask.add_worker()

    dask.add_worker()
    meanwhile(tracing, replace, run)
    updated = footfall.update(str(out), f"{bucket}/new.parquet", scheduler=dask.address)
    same_tables(updated, alone)

    # A small venue goes to a worker whole, and so has its models.
    monkeypatch.setattr(parting, "ROWS_A_PART", LOG.height)
    dated(*steady(8)).write_csv("kiosk.csv")
    compared = footfall.analyze_venues(["kiosk.csv"], out=f"{bucket}/chain", scheduler=dask.address)
    kiosk = footfall.Analysis(f"{bucket}/chain/kiosk")
    assert kiosk.manifest["trained_until"]
    here = footfall.analyze("kiosk.csv", out="here")
    assert all(kiosk[name].equals(here[name]) for name in here.tables)
    assert compared["venues"]["visits"].item() == 160
    assert not (dask.home / "config" / "footfall").exists()

    own = [it.folder / name for it in (updated, kiosk, compared) for name in it.manifest["files"]]
    own += [out / "manifest.json", kiosk.folder / "manifest.json"]
    own.append(compared.folder / "comparison.json")
    assert sorted(map(str, files_below(as_path(bucket)))) == sorted(map(str, inputs + own))


def test_a_killed_process_is_a_clear_error_and_the_run_resumes(alone, tracing, same_tables, capfd):
    tracing.third = "die"
    with pytest.raises(WorkersLostError, match="lack of memory"):
        analyze(workers=2)
    assert work_folder(Path("out")).exists()
    tracing.third = ""
    same_tables(analyze(), alone)
    assert capfd.readouterr() == ("", "")


STALLING = """
import pathlib, mishaps
from footfall.analysis import parting
from footfall.cli.app import main
parting.ROWS_A_PART, parting.trace_part = 1000, mishaps.Tracing(pathlib.Path.cwd(), "stall")
main(["analyze", "log.csv", "--out", "out", "--workers", "2"])
"""


@pytest.mark.parametrize(("send", "code"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_processes_end_with_their_command(tracing, send, code):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    command = subprocess.Popen(
        [sys.executable, "-c", STALLING],
        env=variables,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    until(lambda: tracing.holder() and len({pid for _, pid in tracing.parts()}) == 2)
    send(command.pid, code)
    said = command.communicate(timeout=120)[1]  # until the workers too have closed stderr
    assert command.returncode in (130, -signal.SIGKILL)
    assert "Traceback" not in said
    assert work_folder(Path("out")).exists()


def test_a_worker_must_see_the_folder_and_have_the_same_releases(tmp_path, monkeypatch):
    assert pickle.loads(tasks.packed(abs, (-1,), Path("log.csv"))) == 1
    with pytest.raises(InputError, match=f"cannot see {tmp_path}"):
        pickle.loads(tasks.packed(abs, (-1,), Path("elsewhere")))
    task = tasks.packed(abs, (-1,), None)
    monkeypatch.setattr(tasks, "VERSION", "0.0.1")
    with pytest.raises(InputError, match=r"has footfall 0\.0\.1 .* same releases"):
        pickle.loads(task)


@pytest.mark.parametrize("holder", [Hasher("secret"), Shield(Path("out"), "", keeps_ids=False)])
def test_no_task_can_carry_the_key(holder):
    with pytest.raises(TypeError, match="key must not leave"):
        tasks.packed(repr, ([{"deep": holder}],), None)


@pytest.mark.parametrize("address", [" ", "tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_address_with_no_scheduler_is_refused(address, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with pytest.raises(InputError, match="like tcp://HOST:8786"):
        analyze(scheduler=address.format(*free_ports(1)))
