"""Finding a model's files: in a folder, in Hugging Face's cache, or by downloading them."""

import os
import queue
import re
import threading
from pathlib import Path
from typing import NamedTuple

from footfall import progress

_TOKENIZER = "tokenizer.json"
# Int8 first, under the names that Transformers.js and Sentence Transformers give it.
_WEIGHTS = tuple(
    f"{folder}{name}.onnx"
    for name in ("model_quantized", "model_quint8_avx2", "model")
    for folder in ("onnx/", "")
)
_MODEL_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_PATIENCE_SECONDS = 4.0


class ModelError(Exception):
    """A model cannot be had. The message says why, and holds no path."""


class ModelFiles(NamedTuple):
    name: str  # fit for a report: of a folder, only its last part
    tokenizer: Path
    weights: Path


def find_model(name: str, *, is_patient: bool) -> ModelFiles:
    if os.path.isdir(folder := os.path.expanduser(name)):  # noqa: PTH111, PTH112  (never raise)
        if files := _files_in(Path(folder), Path(folder).resolve().name):
            return files
        raise ModelError("the folder lacks tokenizer.json, or model.onnx or onnx/model.onnx")
    if not _MODEL_NAME.fullmatch(name):
        raise ModelError("it is neither a folder nor a model's name")
    return _cached(name) or _download(name, is_patient)


def _files_in(folder: Path, name: str) -> ModelFiles | None:
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        return None
    return ModelFiles(name, folder / _TOKENIZER, weights)


def _hub_cache() -> Path:
    """The folder that huggingface_hub documents. Importing it to ask would slow every start."""
    env = os.environ.get
    home = env("HF_HOME") or Path(env("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    folder = env("HF_HUB_CACHE") or env("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    return Path(os.path.expandvars(folder)).expanduser()


def _cached(name: str) -> ModelFiles | None:
    model = _hub_cache() / f"models--{name.replace('/', '--')}"
    try:
        revision = (model / "refs" / "main").read_text().strip()
        return _files_in(model / "snapshots" / revision, name)
    except OSError:
        return None


def _download(name: str, is_patient: bool) -> ModelFiles:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    import huggingface_hub

    progress.step(f"Downloading {name}")
    weights = _weights_on_hub(name, None if is_patient else _PATIENCE_SECONDS)
    try:
        paths = [
            Path(str(huggingface_hub.hf_hub_download(name, file, cache_dir=_hub_cache())))
            for file in (_TOKENIZER, weights)
        ]
    except Exception as problem:  # the client's errors differ with its version and transport
        raise ModelError("its download failed") from problem
    progress.note(f"Downloaded {name}. From now on it needs no network.")
    return ModelFiles(name, *paths)


def _weights_on_hub(name: str, seconds: float | None) -> str:
    """Asked from a thread, since no timeout of the client's covers a name server that is silent."""
    answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=lambda: answers.put(_first_offered(name)), daemon=True).start()
    try:
        weights = answers.get(timeout=seconds)
    except queue.Empty:
        raise ModelError("Hugging Face did not answer") from None
    if weights is None:
        raise ModelError("Hugging Face cannot be reached, or has no ONNX model of that name")
    return weights


def _first_offered(name: str) -> str | None:
    import huggingface_hub
    from huggingface_hub.errors import EntryNotFoundError

    for weights in _WEIGHTS:
        try:
            huggingface_hub.get_hf_file_metadata(huggingface_hub.hf_hub_url(name, weights))
        except EntryNotFoundError:
            continue
        except Exception:
            return None
        return weights
    return None
