"""A small model that gives sentences of like meaning a like direction."""

from functools import lru_cache

import numpy as np

from robust_qa.fields.column import Arrays
from robust_qa.hub import locate_file
from robust_qa.model.onnx_runtime import open_session
from robust_qa.task.examples import encodable

NAME, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
WIDTH = 384
# A model stores these once, for all of its columns.
FILES = {"embedder": "onnx/model_quantized.onnx", "tokenizer": "tokenizer.json"}
_LONGEST = 160  # tokens


class Embedder:
    def __init__(self, graph: bytes, vocabulary: bytes) -> None:
        from tokenizers import Tokenizer

        files = zip(FILES, (graph, vocabulary), strict=True)
        self.arrays = {name: np.frombuffer(content, np.uint8) for name, content in files}
        self._session = open_session(graph, threads=1)  # a sentence is too little to share out
        self._tokenizer = Tokenizer.from_buffer(vocabulary)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_LONGEST)
        self.vector = lru_cache(maxsize=2**13)(self._vector)

    def _vector(self, sentence: str) -> np.ndarray:
        """One at a time: activations are scaled by their range, which a batch would share."""
        ids = np.array([self._tokenizer.encode(encodable(sentence)).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


_opened = lru_cache(maxsize=1)(Embedder)  # once for all columns


def downloaded_embedder() -> Embedder:
    return _opened(*(locate_file(NAME, REVISION, file).read_bytes() for file in FILES.values()))


def stored_embedder(arrays: Arrays) -> Embedder:
    return _opened(*(arrays[name].tobytes() for name in FILES))
