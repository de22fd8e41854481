"""A sentence model in ONNX: texts in, vectors of unit length out."""

import hashlib
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import polars as pl

from footfall.semantics.encoder import unit_rows
from footfall.semantics.graph import Matrix
from footfall.semantics.hub import ModelError, ModelFiles

_MOST_TOKENS = 48
_TEXTS_A_TASK = 64


class SentenceModel:
    def __init__(self, files: ModelFiles) -> None:
        try:
            weights, vocabulary = files.weights.read_bytes(), files.tokenizer.read_bytes()
            self._tokenizer = _tokenizer(vocabulary.decode())
            self._session = _session(str(files.weights))
            self._inputs = {each.name for each in self._session.get_inputs()}
            self._outputs = [self._session.get_outputs()[0].name]
            self.width = len(self._embed_one(self._tokens(["a trial"])[0]))
        except Exception as problem:  # both libraries raise plain Exceptions
            raise ModelError("its files are damaged, or are not a sentence model's") from problem
        self.digest = hashlib.sha256(weights).hexdigest() + hashlib.sha256(vocabulary).hexdigest()

    def is_word(self, word: str) -> bool:
        """Whether the word is common enough to have a token of its own."""
        spellings = (word, word.removesuffix("s"), "\u2581" + word)
        return any(self._tokenizer.token_to_id(each) is not None for each in spellings)

    def embed(self, texts: Sequence[str]) -> Matrix:
        """Each text runs alone. An int8 model takes its scales from the whole batch, so in a
        batch a query's answer would depend on its neighbours."""
        tokens = self._tokens(texts)
        vectors = np.empty((len(texts), self.width), np.float32)

        def work(first: int) -> None:
            for row in range(first, min(first + _TEXTS_A_TASK, len(texts))):
                vectors[row] = self._embed_one(tokens[row])

        with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
            list(pool.map(work, range(0, len(texts), _TEXTS_A_TASK)))
        return unit_rows(vectors)

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        every = (encoding.ids for encoding in self._tokenizer.encode_batch(list(texts)))
        return [ids[:-1][: _MOST_TOKENS - 1] + ids[-1:] for ids in every]

    def _embed_one(self, tokens: list[int]) -> Any:
        ids = np.array([tokens or [0]], np.int64)
        known = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        (output,) = self._session.run(self._outputs, {name: known[name] for name in self._inputs})
        return output[0].sum(axis=0) if output.ndim == 3 else output[0]


def _tokenizer(settings: str) -> Any:
    import tokenizers

    tokenizer: Any = tokenizers.Tokenizer.from_str(settings)
    if hasattr(tokenizer, "no_padding"):  # before tokenizers 1.0
        tokenizer.no_padding()
        return tokenizer
    tokenizer.padding = None
    return tokenizer.compile()


def _session(weights: str) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; official builds report by default
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1  # a query is too small to share out
    settings.log_severity_level = 4
    return onnxruntime.InferenceSession(weights, settings, providers=["CPUExecutionProvider"])
