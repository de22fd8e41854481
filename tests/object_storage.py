"""A real S3-compatible store, SeaweedFS, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

KEY, SECRET = "tests", "a-secret-for-tests"
_INSTALLED = Path(__file__).parents[1] / ".venv" / "seaweedfs" / "bin"
_SERVICES = ("master", "volume", "filer", "s3")
_numbers = count()


def free_ports(many):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(many)]
        return [server.getsockname()[1] for server in servers]


@pytest.fixture(scope="session", autouse=True)
def seaweedfs(request, tmp_path_factory):
    """Started before the first test, if any may need it: it takes no object for 15 seconds."""
    weed = shutil.which("weed") or shutil.which("weed", path=_INSTALLED)
    if weed is None or not any(map(_needs_a_store, request.session.items)):
        yield None
        return
    home = tmp_path_factory.mktemp("seaweedfs")
    user = {"name": KEY, "credentials": [{"accessKey": KEY, "secretKey": SECRET}]}
    (home / "s3.json").write_text(json.dumps({"identities": [user | {"actions": ["Admin"]}]}))
    names = [f"{service}.port{kind}" for service in _SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    flags = ports | {
        **{"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "dir": home, "master.peers": "none"},
        **{"master.telemetry": "false", "master.volumeSizeLimitMB": 256, "volume.max": 100},
        **{"s3": "true", "s3.config": home / "s3.json", "s3.port.iceberg": 0},
        "volume.minFreeSpace": 0,
    }
    command = [weed, "server", *(f"-{flag}={value}" for flag, value in flags.items())]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, cwd=home, env={}, stdout=log, stderr=log)
    yield server, ports["s3.port"], home / "log"
    server.kill()
    server.wait()
    for port in ports.values():
        for left in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
            left.unlink()


def _needs_a_store(test):
    """A test that asks for one only in some of its cases has `s3` in their ids."""
    return "object_store" in getattr(test, "fixturenames", ()) or "s3" in test.name


@pytest.fixture(scope="session")
def object_store(seaweedfs):
    """Sets the AWS variables, so that no other host is asked anything. Yields `s3://tests`."""
    if seaweedfs is None:
        pytest.skip("SeaweedFS (`weed`) is not installed: see .ci/run")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{seaweedfs[1]}",
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": "127.0.0.1",
            "NO_PROXY": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        _make_bucket(*seaweedfs)
        yield "s3://tests"


def _make_bucket(server, port, log):
    import botocore.session

    deadline = time.monotonic() + 120
    while True:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        assert server.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)
    botocore.session.get_session().create_client("s3").create_bucket(Bucket="tests")


@pytest.fixture
def bucket(object_store):
    """The URL of an empty folder in the store."""
    return f"{object_store}/test-{next(_numbers)}"
