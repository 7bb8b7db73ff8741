"""Sentence embeddings of questions, passages or titles."""

import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from robust_qa.task.examples import Example

TITLE_LENGTH = 50  # the course's titles are a passage's first characters


def texts_of(examples: Sequence[Example], field: str) -> list[str]:
    if field != "title":
        return [getattr(example, field) for example in examples]
    # One title for each passage, so that no passage is split between clusters.
    titles: dict[str, str] = {}
    return [titles.setdefault(e.context, e.title or e.context[:TITLE_LENGTH]) for e in examples]


def embed(texts: Sequence[str], model_folder: Path) -> np.ndarray:
    """A unit vector for each text: the mean over its chunks, since the model reads only so far."""
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    logging.disable_progress_bar()
    model = SentenceTransformer(str(model_folder), model_kwargs={"use_safetensors": True})
    room = (model.max_seq_length or 512) - 2
    distinct = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    chunks, owners, sizes = [], [], []
    for text, index in distinct.items():
        offsets = model.tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )["offset_mapping"] or [(0, 0)]
        for first in range(0, len(offsets), room):
            chunk_offsets = offsets[first : first + room]
            chunks.append(text[chunk_offsets[0][0] : chunk_offsets[-1][1]])
            owners.append(index)
            sizes.append(len(chunk_offsets))
    vectors = model.encode(chunks, normalize_embeddings=True, show_progress_bar=sys.stderr.isatty())
    sums = np.zeros((len(distinct), vectors.shape[1]), np.float32)
    np.add.at(sums, owners, vectors * np.array(sizes, np.float32)[:, None])
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    return sums[[distinct[text] for text in texts]]
