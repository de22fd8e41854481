"""Which encoder to use, and what to do when its model cannot be had."""

from functools import lru_cache

from footfall.errors import InputError
from footfall.semantics import tfidf
from footfall.semantics.embedding import EmbeddingEncoder
from footfall.semantics.encoder import Encoder
from footfall.semantics.graph import Graph
from footfall.semantics.hub import ModelError, ModelFiles, find_model
from footfall.semantics.sentences import SentenceModel
from footfall.wording import quoted

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def open_encoder(name: str | None, graph: Graph, may_fall_back: bool) -> tuple[Encoder, str | None]:
    """The encoder, and a sentence for the user if it is not the one they expect."""
    name = name or DEFAULT_MODEL
    if name.lower().replace("-", "") == tfidf.NAME:
        return tfidf.TfidfEncoder(graph), None
    try:
        files = find_model(name, is_patient=not may_fall_back)
        return _shared(files, files.weights.stat().st_mtime_ns, graph), None
    except ModelError as why:
        if not may_fall_back:
            raise InputError(
                f"--encoder {quoted(name)} cannot be used: {why}. Name a model such as "
                f"{DEFAULT_MODEL}, give a folder with its files, or use --encoder tfidf."
            ) from None
        return tfidf.TfidfEncoder(graph), (
            "Searches were matched by their words (TF-IDF), which is less accurate, because the "
            f"language model could not be loaded: {why}."
        )


@lru_cache(maxsize=1)
def _shared(files: ModelFiles, modified: int, graph: Graph) -> EmbeddingEncoder:
    """Intent and next place each match searches, and an encoder is slow to open."""
    return EmbeddingEncoder(files.name, SentenceModel(files), graph)
