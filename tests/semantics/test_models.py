import os
import subprocess
import sys
import threading
import time

import numpy as np
import polars as pl
import pytest

import footfall
from footfall import InputError
from footfall.options import SearchOptions
from footfall.semantics import cache, hub
from footfall.semantics.matcher import Matcher


@pytest.fixture
def offline(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("no network")

    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", refuse)


def test_without_the_model_tfidf_stands_in(shops, offline, caplog):
    matcher = Matcher(shops, SearchOptions(), may_fall_back=True)
    assert matcher.encoder_name == "tfidf"
    assert "TF-IDF" in matcher.fallback
    assert "/" not in matcher.fallback
    with caplog.at_level("INFO", "footfall"):
        assert footfall.categorize(["mascara"], places=shops)["category"][0] == "cosmetics"
    assert matcher.fallback in caplog.messages


def test_a_silent_network_is_not_waited_for(shops, offline, monkeypatch):
    over = threading.Event()
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda _: over.wait(60))
    monkeypatch.setattr(hub, "_PATIENCE_SECONDS", 0.1)
    began = time.monotonic()
    matcher = Matcher(shops, SearchOptions(), may_fall_back=True)
    over.set()
    assert "did not answer" in matcher.fallback
    assert time.monotonic() - began < 10


def test_a_named_model_that_cannot_be_had_is_a_mistake(shops, offline, tmp_path):
    damaged = tmp_path / "damaged"
    damaged.mkdir()
    for file in ("tokenizer.json", "model.onnx"):
        (damaged / file).write_text("?")
    for name in ("some/model", "minilm", tmp_path, damaged):
        with pytest.raises(InputError, match="--encoder tfidf"):
            footfall.categorize(["mascara"], places=shops, encoder=name)


def test_a_model_in_a_folder(shops, model, tmp_path):
    files = hub.find_model(model, is_patient=True)
    (tmp_path / "tokenizer.json").symlink_to(files.tokenizer)
    (tmp_path / "model.onnx").symlink_to(files.weights)
    matcher = Matcher(shops, SearchOptions(encoder=str(tmp_path)))
    assert (matcher.encoder_name, matcher.fallback) == (tmp_path.name, None)
    assert matcher.match(pl.Series(["something for chapped lips"]))["shopping"][0] > 0.5


def test_a_warm_start_needs_no_hub_and_no_training(model):
    script = (
        "import sys, polars as pl, footfall\n"
        "places = pl.DataFrame({'place': ['1'], 'category': ['shoes']})\n"
        f"footfall.categorize(['boots'], places=places, encoder={model!r})\n"
        "assert not {'huggingface_hub', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, env=os.environ)


def test_the_cache_survives_damage_and_a_folder_that_cannot_be_written(tmp_path, monkeypatch):
    made = []

    def fetch(content="a"):
        return cache.cached("test", [content], lambda: made.append(1) or {"x": np.arange(3)})

    monkeypatch.setenv("FOOTFALL_CACHE", str(tmp_path))
    assert fetch()["x"].tolist() == fetch()["x"].tolist() == [0, 1, 2]
    assert len(made) == 1
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:50])
    for content in "aab":
        fetch(content)
    assert len(made) == 3
    monkeypatch.setenv("FOOTFALL_CACHE", str(file / "under a file"))
    assert fetch()["x"].tolist() == [0, 1, 2]
