import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in ("docs/python.md", "docs/classifiers.md"):
        for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S):
            exec(example, names)
    assert names["analysis"].report.exists()
    assert names["activity"].visits.height > 500


def test_links_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [
                    re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in titles
                ]
