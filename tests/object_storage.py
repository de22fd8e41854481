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
from urllib.request import urlopen

import pytest

KEY, SECRET = "tests", "a-secret-for-tests"
_INSTALLED = Path(__file__).parents[1] / ".venv" / "seaweedfs" / "bin"
_SERVICES = ("master", "volume", "filer", "s3")
_numbers = count()


def free_ports(many):
    with ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(many)]
        return [server.getsockname()[1] for server in servers]


@pytest.fixture(scope="session")
def object_store(tmp_path_factory):
    """Sets the AWS variables, so that no other host is asked anything. Yields `s3://tests`."""
    weed = shutil.which("weed") or shutil.which("weed", path=_INSTALLED)
    if weed is None:
        pytest.skip("SeaweedFS (`weed`) is not installed: see .ci/run")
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
    with pytest.MonkeyPatch.context() as patch, (home / "log").open("w") as log:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        command = [weed, "server", *(f"-{flag}={value}" for flag, value in flags.items())]
        server = subprocess.Popen(command, cwd=home, stdout=log, stderr=log)
        try:
            for name, value in {
                "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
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
            _make_bucket(server, ports["s3.port"], home / "log")
            # A new store would wait 15 seconds for volumes before it made one.
            master = f"http://127.0.0.1:{ports['master.port']}"
            urlopen(f"{master}/vol/grow?collection=tests&count=2").close()
            yield "s3://tests"
        finally:
            server.kill()
            server.wait()
            for port in ports.values():
                for left in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                    left.unlink()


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
