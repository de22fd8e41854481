"""The worked examples, run as they are written, against the output that they show."""

import html
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[1] / "docs"
NUMBER = r"\d+(?:[.,]\d+)*"
END = "-- the end of a step --"


def steps_of(page, language):
    """Each block of code, the output shown after it, and the quotations before the next."""
    parts = re.split(rf"```{language}\n(.*?)```\n", (DOCS / page).read_text("utf-8"), flags=re.S)
    for code, after in zip(parts[1::2], parts[2::2], strict=True):
        shown = re.match(r"\n```text\n(.*?)```", after, re.S)
        yield code, shown[1] if shown else "", re.findall(r"^> (.*)", after, re.M)


def in_a_shell(steps, folder):
    """What each step prints, less its progress. The report after step n is kept as n.html."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(
        f"{code}{f'cp results/report.html {number}.html' * bool(quotes)}\necho {END}\n"
        for number, (code, _, quotes) in enumerate(steps)
    )
    shell = subprocess.Popen(
        ["sh", "-ec", f"exec > printed 2>&1\n{script}wait"],
        cwd=folder,
        env=os.environ | {"PATH": path, "PORT": port, "no_proxy": "127.0.0.1"},
        start_new_session=True,
    )
    try:
        status = shell.wait(900)
    finally:
        with suppress(ProcessLookupError):  # a failed step leaves its server running
            os.killpg(shell.pid, signal.SIGKILL)
    printed = re.sub(r".*…\n", "", (folder / "printed").read_text("utf-8"))
    assert status == 0, printed
    return printed.split(f"{END}\n")[:-1]


def words_of(text):
    return re.sub(NUMBER, "0", text.strip())


def numbers_in(text):
    return [float(number.replace(",", "")) for number in re.findall(NUMBER, text)]


def assert_alike(printed, shown):
    """Figures may move a little with the processor and the libraries' versions."""
    assert words_of(printed) == words_of(shown)
    assert numbers_in(printed) == pytest.approx(numbers_in(shown), rel=0.05, abs=0.03), printed


def test_the_analyst(tmp_path):
    steps = list(steps_of("example-analyst.md", "sh"))
    for number, printed in enumerate(in_a_shell(steps, tmp_path)):
        _, shown, quotes = steps[number]
        assert_alike(printed, shown)
        for quote in quotes:
            page = html.unescape((tmp_path / f"{number}.html").read_text("utf-8"))
            sentence = re.search(NUMBER.join(map(re.escape, re.split(NUMBER, quote))), page)
            assert sentence, quote
            assert_alike(sentence[0], quote)
    tenants = [path.name for path in (tmp_path / "tenants").glob("*.xlsx")]
    assert [name for name in tenants if name.endswith("fullbasket-market.xlsx")] == [
        "fullbasket-market.xlsx"  # and none for its access points
    ]


def test_the_app_developer(tmp_path):
    steps = list(steps_of("example-developer.md", "sh"))
    printed = in_a_shell(steps, tmp_path)
    for told, (code, shown, _) in zip(printed, steps, strict=True):
        # So small a model differs with the processor, and with the order that hashes give.
        if "top" in code:
            assert re.findall(r'"\w+":', told) == re.findall(r'"\w+":', shown)
        elif "/intent" in code:
            assert words_of(told) == words_of(shown) and json.loads(told)["probability"] > 0.5
        else:
            assert_alike(told, shown)
    before, after = (numbers_in(printed[at])[:2] for at in (0, -1))
    assert after == [count + 1 for count in before]


def test_the_researcher(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for code, shown, _ in steps_of("example-researcher.md", "python"):
        exec(code, names)
        assert_alike(capsys.readouterr().out, shown)
    mrr = dict(names["scores"].select("method", "mrr").rows())
    assert mrr["ranker"] > 2 * mrr["popular"]
