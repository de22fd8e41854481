"""The commands in docs/server.md, run as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from serving import TOKEN

PAGE = Path(__file__).resolve().parents[2] / "docs" / "server.md"


def test_the_curl_walk_through(mall, server, tmp_path):
    (tmp_path / "footfall-demo").symlink_to(mall.results)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"URL": server.url, "FOOTFALL_TOKEN": TOKEN, "PATH": path, "no_proxy": "127.0.0.1"}
    script = re.search(r"```sh\n(.*?)```", PAGE.read_text(), re.S)[1]
    told = subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=os.environ | variables)
    sent, places, items, intent, ranked, record, erased = map(json.loads, told.splitlines())
    assert sent["accepted"] == len(record["events"]) == erased["events"] == 3
    assert [len(answer["items"]) for answer in (places, items, ranked)] == [3, 3, 3]
    assert all(place["reason"] for place in places["items"])
    assert (intent["category"], intent["searched"]) == ("Shoes", True)
